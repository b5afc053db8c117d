/* SPDX-License-Identifier: BSD-3-Clause */
/* Where a generator of calls gets its choices: from a seed, or first from a fuzzer's bytes. */
#ifndef TESTS_CHOICES_H
#define TESTS_CHOICES_H

#include "base.h"

struct choices {
	uint64_t seed;
	const uint8_t *bytes;
	size_t left;
};

/* SplitMix64. */
static inline uint64_t any_word(struct choices *choices)
{
	uint64_t value = choices->seed += UINT64_C(0x9e3779b97f4a7c15);

	value = (value ^ value >> 30) * UINT64_C(0xbf58476d1ce4e5b9);
	value = (value ^ value >> 27) * UINT64_C(0x94d049bb133111eb);
	return value ^ value >> 31;
}

static inline uint64_t choose(struct choices *choices, uint64_t limit)
{
	if (!choices->left || limit > UINT8_MAX + 1)
		return any_word(choices) % limit;
	/* A fuzzer is fond of zeroes, which would otherwise take every rare turn at once. */
	return (uint8_t)(*choices->bytes++ + 157 * choices->left--) % limit;
}

/* These use the `choices` that is in scope. */
#define ONE_IN(count) (choose(choices, count) == 0)
#define ONE_OF(array) ((array)[choose(choices, COUNT_OF(array))])

#endif
