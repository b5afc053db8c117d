// SPDX-License-Identifier: BSD-3-Clause
#include "cache.h"

#include "state.h"

static void rewrite(struct keel_cached *entry, uint64_t question, const struct keel_answer *answer)
{
	uint32_t sequence = entry->sequence;

	STORE(&entry->sequence, sequence + 1);
	__atomic_thread_fence(__ATOMIC_RELEASE);
	entry->answer = *answer;
	STORE(&entry->question, question);
	STORE_RELEASE(&entry->sequence, sequence + 2);
}

/* The ways of a set take turns: their sequences say whose turn it is. */
void cache_put(uint64_t question, const struct keel_answer *answer)
{
	struct keel_cached *set = selinux.published->cache[KEEL_CACHE_SET(question)];

	_Static_assert(KEEL_CACHE_WAYS == 2, "a set is a pair");
	if (set[0].question != question && set[1].question != question)
		rewrite(&set[set[0].sequence != set[1].sequence], question, answer);
}

/* No question is 0. A reader that has already matched an entry still gets a whole answer. */
void cache_clear(void)
{
	for (size_t i = 0; i < KEEL_CACHE_SETS; i++) {
		STORE(&selinux.published->cache[i][0].question, 0);
		STORE(&selinux.published->cache[i][1].question, 0);
	}
}
