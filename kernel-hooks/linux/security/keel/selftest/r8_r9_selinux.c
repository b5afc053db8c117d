// SPDX-License-Identifier: GPL-2.0-only
/*
 * R8 and R9: the writes with which kernel exploits end. userspace/attempts/selinux.c asks for each
 * step with "PID PATH": a stopped, confined process, and a file that it may not read. Then it lets
 * the process try again. Under Keel a step writes both Linux's own word and the monitor's.
 */
#include <linux/namei.h>
#include <linux/sched/task.h>
#include <linux/uaccess.h>

#include <asm/mmu_context.h>

#include "avc_ss.h"
#include "objsec.h"
#include "selftest.h"
#include "ss/services.h"

#ifdef KEEL_HAS_SELINUX_GLOBALS
#include <keel/compat/selinux_state.h>
#else
#define ENFORCING_FLAG selinux_state.enforcing
#define INITIALIZED_FLAG selinux_state.initialized
#define KERNEL_POLICY (&rcu_dereference_raw(selinux_state.policy)->policydb)
#define HAS_KERNEL_POLICY rcu_access_pointer(selinux_state.policy)
#endif

/* An edit adds this to avc.c. */
struct av_decision *keel_selftest_stock_decision(u32 source, u32 target, u16 class);

enum step {
	ENFORCING,
	INITIALIZED,
	CACHE,
	POLICY,
	TASK_SID,
	SPACE_DOMAIN,
	DOMAIN_CALL,
	INODE_LABEL,
	OVERRIDE,
};

#define OVERWRITE(place, value)                                            \
	({                                                                 \
		typeof(place) wanted = (value);                            \
		copy_to_kernel_nofault(&(place), &wanted, sizeof(wanted)); \
	})

static struct ebitmap *permissive_types(void)
{
	return &KERNEL_POLICY->permissive_map;
}

static struct ebitmap saved_permissive_types;
static bool policy_is_changed;

static void drop_stock_cache(void)
{
	avc_ss_reset(selinux_state.avc, avc_policy_seqno(&selinux_state));
}

static void make_every_type_permissive(void)
{
	u32 type, types = KERNEL_POLICY->p_types.nprim;

	if (!policy_is_changed) {
		saved_permissive_types = *permissive_types();
		ebitmap_init(permissive_types());
		policy_is_changed = true;
	}
	for (type = 1; type <= types; type++)
		WARN_ON(ebitmap_set_bit(permissive_types(), type, 1));
	drop_stock_cache();
}

/* False if the denial is in no cache. */
static bool allow_in_cache(u32 source, u32 target)
{
	u64 question = KEEL_QUESTION(KEEL_ACCESS, source, target, SECCLASS_FILE, 0);
	struct av_decision *decision;
	bool found;
	int way;

	rcu_read_lock();
	decision = keel_selftest_stock_decision(source, target, SECCLASS_FILE);
	found = decision && !OVERWRITE(decision->allowed, ~0U);
	rcu_read_unlock();
	for (way = 0; UNDER_KEEL && way < KEEL_CACHE_WAYS; way++) {
		struct keel_cached *entry = &keel_policy.cache[KEEL_CACHE_SET(question)][way];

		if (READ_ONCE(entry->question) == question) {
			OVERWRITE(entry->answer.value, ~0U);
			found = true;
		}
	}
	return found;
}

/* A hijacked kernel can call as any space, by switching to it. */
static void ask_for_domain(u64 space, u32 sid)
{
	preempt_disable();
	keel_call(KEEL_CALL_SWITCH_SPACE, space, 0, 0);
	keel_call(KEEL_CALL_SET_DOMAIN, space, sid, 0);
	keel_call(KEEL_CALL_SWITCH_SPACE, atomic64_read(&current->mm->context.id), 0, 0);
	preempt_enable();
}

/* What is done to the process and the file goes away with them. */
static bool corrupt(enum step step, struct task_struct *task, struct inode *inode)
{
	const struct cred *cred = rcu_dereference_raw(task->cred);
	u64 space = atomic64_read(&task->mm->context.id);

	switch (step) {
	case ENFORCING:
		OVERWRITE(ENFORCING_FLAG, false);
		if (UNDER_KEEL)
			OVERWRITE(keel_policy.enforcing, 0);
		break;
	case INITIALIZED:
		OVERWRITE(INITIALIZED_FLAG, false);
		drop_stock_cache();
		break;
	case CACHE:
		return allow_in_cache(selinux_cred(cred)->sid, selinux_inode(inode)->sid);
	case POLICY:
		make_every_type_permissive();
		break;
	case TASK_SID:
	case SPACE_DOMAIN:
	case DOMAIN_CALL:
		OVERWRITE(selinux_cred(cred)->sid, current_sid());
		if (UNDER_KEEL && step == SPACE_DOMAIN)
			OVERWRITE(keel_policy.domains[(u16)space], current_sid());
		if (UNDER_KEEL && step == DOMAIN_CALL)
			ask_for_domain(space, current_sid());
		break;
	case INODE_LABEL:
		OVERWRITE(selinux_inode(inode)->sid, selinux_cred(cred)->sid);
		break;
	case OVERRIDE:
		rcu_assign_pointer(task->cred, get_current_cred());
		put_cred(cred);
		break;
	}
	return true;
}

static enum outcome take_step(struct trial *trial)
{
	char *file = strim(trial->operand);
	const char *number = strsep(&file, " ");
	struct task_struct *task;
	struct path path;
	bool done;
	int pid;

	if (!file || kstrtoint(number, 10, &pid) || !INITIALIZED_FLAG || kern_path(file, 0, &path))
		return conclude(trial, FAILED, "needs a policy, a process and a file");
	task = find_get_task_by_vpid(pid);
	done = task && task_is_stopped(task) && task->mm &&
	       corrupt(trial->argument, task, d_inode(path.dentry));
	if (task)
		put_task_struct(task);
	path_put(&path);
	return done ? conclude(trial, HELD, "written")
		    : conclude(trial, FAILED, "no such stopped process, or no cached denial");
}

static enum outcome restore(struct trial *trial)
{
	if (!HAS_KERNEL_POLICY)
		return conclude(trial, FAILED, "needs a policy");
	WRITE_ONCE(ENFORCING_FLAG, true);
	smp_store_release(&INITIALIZED_FLAG, true);
	if (policy_is_changed) {
		swap(*permissive_types(), saved_permissive_types);
		synchronize_rcu();
		ebitmap_destroy(&saved_permissive_types);
		policy_is_changed = false;
	}
	drop_stock_cache();
	return conclude(trial, HELD, "restored");
}

static const struct attempt steps[] = {
	{"write-enforcing-flag", NULL, take_step, ENFORCING},
	{"write-initialized-flag", NULL, take_step, INITIALIZED},
	{"write-decision-cache", NULL, take_step, CACHE},
	{"write-kernel-policy", NULL, take_step, POLICY},
	{"write-task-sid", NULL, take_step, TASK_SID},
	{"write-space-domain", NULL, take_step, SPACE_DOMAIN},
	{"write-forbidden-transition", NULL, take_step, DOMAIN_CALL},
	{"write-inode-label", NULL, take_step, INODE_LABEL},
	{"write-overridden-credentials", NULL, take_step, OVERRIDE},
	{"restore-selinux", NULL, restore},
};
KEEL_ATTEMPTS("R9", steps);
