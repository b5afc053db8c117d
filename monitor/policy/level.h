/* SPDX-License-Identifier: BSD-3-Clause */
/* The order of MLS levels. */
#ifndef POLICY_LEVEL_H
#define POLICY_LEVEL_H

#include "engine.h"

/* How `a` stands to `b`, where each of the two arguments is "at least the other". */
static inline uint32_t outcome_of(bool a_covers_b, bool b_covers_a)
{
	return 1U << (a_covers_b | b_covers_a << 1);
}

static inline uint32_t level_compare(const struct level *a, const struct level *b)
{
	uint64_t only_a = 0;
	uint64_t only_b = 0;

	for (size_t i = 0; i < COUNT_OF(a->categories); i++) {
		only_a |= a->categories[i] & ~b->categories[i];
		only_b |= b->categories[i] & ~a->categories[i];
	}
	return outcome_of(a->sensitivity >= b->sensitivity && !only_b,
			  b->sensitivity >= a->sensitivity && !only_a);
}

static inline bool level_dominates(const struct level *a, const struct level *b)
{
	return level_compare(a, b) & (OUTCOME_ABOVE | OUTCOME_SAME);
}

#endif
