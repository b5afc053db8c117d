/* SPDX-License-Identifier: GPL-2.0-only */
/* Part of services.c: the kernel's one copy of the policy, which it replaces in a single step. */
#define KEEL_IN_SELINUX_SERVICES
#include <keel/compat/selinux_state.h>

struct selinux_state selinux_state = {__MUTEX_INITIALIZER(selinux_state.policy_mutex)};

/* The caller holds the policy's lock. */
struct policydb *keel_owner_of_sidtab(struct sidtab *table)
{
	return &policydb;
}

int keel_format_kernel_context(struct policydb *db, struct context *context, char **text, u32 *size)
{
	return context_struct_to_string(context, text, size);
}

int keel_parse_kernel_context(struct policydb *db, char *text, struct context *context)
{
	return string_to_context_struct(db, NULL, text, strlen(text), context, SECSID_NULL);
}

/* The edits in security_load_policy() commit the monitor's copy at its point of no return. */
int keel_replace_policy(void *image)
{
	int error =
		security_load_policy(image + keel_policy.binary_offset, keel_policy.binary_size);

	if (error) {
		pr_err("keel: the policy was refused: this kernel cannot load its binary policy\n");
		return error;
	}
	if (keel_fill_selinuxfs(NULL))
		pr_err("keel: selinuxfs lacks some of the new policy's classes or booleans\n");
	return 0;
}
