/* SPDX-License-Identifier: GPL-2.0-only */
/* An access check that hits the monitor's cache: it reads only what the kernel cannot write. */
#ifndef _KEEL_DECISION_H
#define _KEEL_DECISION_H

#include <asm/keel/arch.h>
#include <keel/call.h>

#include "avc.h"

static __always_inline u32 keel_running_domain(void)
{
	return READ_ONCE(keel_policy.domains[keel_running_index()]);
}

static __always_inline bool keel_cached(u64 question, struct keel_answer *answer)
{
	const struct keel_cached *entry = keel_policy.cache[KEEL_CACHE_SET(question)];
	u32 sequence;

	BUILD_BUG_ON(KEEL_CACHE_WAYS != 2);
	if (READ_ONCE(entry->question) != question)
		entry++;
	sequence = smp_load_acquire(&entry->sequence);
	if (unlikely(READ_ONCE(entry->question) != question))
		return false;
	*answer = entry->answer;
	smp_rmb();
	return likely(READ_ONCE(entry->sequence) == (sequence & ~1U));
}

static __always_inline void keel_to_decision(const struct keel_answer *answer,
					     struct av_decision *decision)
{
	BUILD_BUG_ON(KEEL_ANSWER_PERMISSIVE != AVD_FLAGS_PERMISSIVE);
	decision->allowed = answer->value;
	decision->auditallow = answer->audit_allow;
	decision->auditdeny = answer->audit_deny;
	decision->seqno = answer->generation;
	decision->flags = answer->flags & KEEL_ANSWER_PERMISSIVE;
}

int keel_check_slowly(u64 question, u32 requested, unsigned int flags,
		      struct av_decision *decision);
int keel_check_ioctl(u32 source, u32 target, u16 class, u32 requested, u16 command,
		     struct common_audit_data *audit);

static __always_inline int keel_check(u32 source, u32 target, u16 class, u32 requested,
				      unsigned int flags, struct av_decision *decision)
{
	u64 question = KEEL_QUESTION(KEEL_ACCESS, source, target, class, 0);
	struct keel_answer answer;

	if (likely(source == keel_running_domain() && keel_cached(question, &answer) && requested &&
		   !(requested & ~answer.value))) {
		keel_to_decision(&answer, decision);
		return 0;
	}
	return keel_check_slowly(question, requested, flags, decision);
}

#endif
