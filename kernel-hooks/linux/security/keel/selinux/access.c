// SPDX-License-Identifier: GPL-2.0-only
/* Access checks off the fast path: misses, denials, ioctls, and sources other than the task. */
#include <linux/slab.h>

#include "internal.h"
#include "objsec.h"

/* The loop repeats only if another CPU evicts the answer before this one has read it. */
unsigned long keel_decide(u64 question, struct keel_answer *answer)
{
	while (!keel_cached(question, answer)) {
		unsigned long status = keel_call(KEEL_CALL_DECIDE, question, 0, 0).status;

		if (status)
			return status;
	}
	return KEEL_OK;
}

unsigned long keel_ask(u64 question, const char *name, struct keel_answer *answer)
{
	size_t length = name ? strnlen(name, KEEL_TEXT_MAX) : 0;
	struct keel_answer *message = kmalloc(sizeof(*message) + length, GFP_ATOMIC);
	unsigned long status;

	if (!message)
		return KEEL_NO_SPACE_LEFT;
	if (name)
		memcpy(message + 1, name, length);
	status = keel_call(KEEL_CALL_ASK, question, __pa(message), length).status;
	*answer = *message;
	kfree(message);
	return status;
}

static const struct keel_answer nothing_allowed = {.audit_deny = ~0U};

static __cold bool report_forgery(u32 claimed)
{
	pr_err_ratelimited("keel: denied under R8: %s[%d] claims SID %u in a space of SID %u\n",
			   current->comm, task_pid_nr(current), claimed, keel_running_domain());
	return true;
}

/*
 * To ask as the space's own domain is always honest: exec does so before it commits credentials.
 * Interrupts, kernel threads and tasks with no memory of their own only borrow a space.
 */
static __always_inline bool task_is_forged(u16 source)
{
	u32 claimed = selinux_cred(rcu_dereference_raw(current->real_cred))->sid;
	u32 domain = keel_running_domain();

	if (likely(source == domain || claimed == domain))
		return false;
	return in_task() && current->mm && !(current->flags & PF_KTHREAD) &&
	       report_forgery(claimed);
}

/* A permissive domain's denial is logged once. Races here can only add or drop a line. */
static u32 already_logged(u64 question, u32 generation, u32 denied)
{
	static struct {
		u64 question;
		u32 generation;
		u32 denied;
	} logged[KEEL_CACHE_SETS / 2];
	typeof(&logged[0]) entry = &logged[KEEL_CACHE_SET(question) / 2];
	u32 before = 0;

	if (entry->question == question && entry->generation == generation)
		before = entry->denied;
	entry->question = question;
	entry->generation = generation;
	entry->denied = before | denied;
	return before;
}

static __always_inline int judge(u64 question, const struct keel_answer *answer, u32 requested,
				 unsigned int flags, struct av_decision *decision)
{
	u32 denied = requested & ~answer->value;

	keel_to_decision(answer, decision);
	if (WARN_ON(!requested))
		return -EACCES;
	if (likely(!denied))
		return 0;
	if (flags & AVC_STRICT || !(answer->flags & KEEL_ANSWER_PERMISSIVE))
		return -EACCES;
	decision->allowed |= already_logged(question, answer->generation, denied);
	return 0;
}

int keel_check_slowly(u64 question, u32 requested, unsigned int flags, struct av_decision *decision)
{
	struct keel_answer answer;

	if (!keel_enforcing()) {
		*decision = (struct av_decision){.allowed = ~0U, .auditdeny = ~0U};
		return 0;
	}
	if (task_is_forged((u16)question) || keel_decide(question, &answer))
		answer = nothing_allowed;
	return judge(question, &answer, requested, flags, decision);
}

static int judge_and_audit(u64 question, const struct keel_answer *answer, u16 class, u32 requested,
			   struct common_audit_data *audit)
{
	struct av_decision decision;
	int error = judge(question, answer, requested, 0, &decision);
	int audit_error = avc_audit(&selinux_state, (u16)question, (u16)(question >> 16), class,
				    requested, &decision, error, audit);

	return audit_error ?: error;
}

int keel_check_ioctl(u32 source, u32 target, u16 class, u32 requested, u16 command,
		     struct common_audit_data *audit)
{
	u64 question = KEEL_QUESTION(KEEL_ACCESS, source, target, class, 0);
	struct keel_answer answer;

	if (!keel_enforcing())
		return 0;
	if (task_is_forged((u16)question) || keel_decide(question, &answer))
		answer = nothing_allowed;
	if (answer.flags & KEEL_ANSWER_DEPENDS) {
		question = KEEL_QUESTION(KEEL_IOCTL, source, target, class, command);
		if (keel_decide(question, &answer))
			answer = nothing_allowed;
	}
	return judge_and_audit(question, &answer, class, requested, audit);
}

int keel_check_during_exec(struct selinux_state *state, u32 source, u32 target, u16 class,
			   u32 requested, struct common_audit_data *audit)
{
	u64 question = KEEL_QUESTION(KEEL_ACCESS, source, target, class, 0);
	struct keel_answer answer;

	if (!keel_enforcing())
		return 0;
	if (keel_decide(question, &answer))
		answer = nothing_allowed;
	return judge_and_audit(question, &answer, class, requested, audit);
}

/* User space has a cache of its own, so these answers stay out of the kernel's. */
void keel_compute_for_user(u32 source, u32 target, u16 class, struct av_decision *decision)
{
	u64 question = KEEL_QUESTION(KEEL_ACCESS, source, target, keel_policy_class(class), 0);
	struct keel_answer answer;

	if (keel_ask(question, NULL, &answer))
		answer = nothing_allowed;
	keel_to_decision(&answer, decision);
}
