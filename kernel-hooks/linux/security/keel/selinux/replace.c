// SPDX-License-Identifier: GPL-2.0-only
/* Replaces the kernel's copy of the policy, together with the monitor's. */
#define pr_fmt(format) "keel: " format

#include "internal.h"
#include "ss/services.h"

static struct selinux_policy *incoming; /* parsed, and not yet in force */

/* NULL once an update has replaced it. The caller is in an RCU read section, or is the loader. */
struct policydb *keel_owner_of_sidtab(struct sidtab *table)
{
	struct selinux_policy *policy = rcu_dereference_raw(selinux_state.policy);

	if (!policy || policy->sidtab != table)
		policy = READ_ONCE(incoming);
	return policy && policy->sidtab == table ? &policy->policydb : NULL;
}

static int prepare_kernel_copy(void *image, struct selinux_load_state *load)
{
	int error = security_load_policy(&selinux_state, image + keel_policy.binary_offset,
					 keel_policy.binary_size, load);

	if (error) {
		pr_err("the policy was refused: this kernel cannot load its binary policy\n");
		return error;
	}
	WRITE_ONCE(incoming, load->policy);
	return 0;
}

/* Whatever can fail comes before the monitor's commit, so the two copies change together. */
int keel_replace_policy(void *image)
{
	struct selinux_load_state load;
	bool first = !keel_enforcing();
	int error = prepare_kernel_copy(image, &load);

	if (error)
		return error;
	/* Filling selinuxfs takes SIDs, so the first policy goes ahead; its failure ends the boot.
	 */
	if (!first)
		error = keel_fill_selinuxfs(load.policy);
	if (!error)
		error = keel_commit_policy();
	if (!error && first)
		error = keel_fill_selinuxfs(load.policy);
	if (error) {
		WRITE_ONCE(incoming, NULL);
		synchronize_rcu();
		selinux_policy_cancel(&selinux_state, &load);
		return error;
	}
	selinux_policy_commit(&selinux_state, &load);
	WRITE_ONCE(incoming, NULL);
	return 0;
}
