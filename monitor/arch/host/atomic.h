/* SPDX-License-Identifier: BSD-3-Clause */
/* The atomics that each architecture supplies, in the form that ThreadSanitizer understands. */
#ifndef HOST_ATOMIC_H
#define HOST_ATOMIC_H

#include <stdbool.h>
#include <stdint.h>

/* Single accesses to memory that other CPUs, or table walkers, use at the same time. */
#define LOAD(pointer) __atomic_load_n(pointer, __ATOMIC_RELAXED)
#define STORE(pointer, value) __atomic_store_n(pointer, value, __ATOMIC_RELAXED)

/* Acquires, if it swaps. */
static inline bool swap_if(uint32_t *word, uint32_t expected, uint32_t desired)
{
	return __atomic_compare_exchange_n(word, &expected, desired, false, __ATOMIC_ACQUIRE,
					   __ATOMIC_RELAXED);
}

static inline bool increment_below(uint32_t *word, uint32_t limit)
{
	for (uint32_t count = LOAD(word); count < limit; count = LOAD(word)) {
		if (swap_if(word, count, count + 1))
			return true;
	}
	return false;
}

/* Releases, if it decrements. */
static inline void decrement_unless(uint32_t *word, uint32_t bit)
{
	uint32_t count = LOAD(word);

	while (!(count & bit) && !__atomic_compare_exchange_n(word, &count, count - 1, false,
							      __ATOMIC_RELEASE, __ATOMIC_RELAXED))
		continue;
}

#endif
