/* SPDX-License-Identifier: BSD-3-Clause */
/* Types and small helpers that all of the monitor uses. */
#ifndef CORE_BASE_H
#define CORE_BASE_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include <keel/abi.h>

#include "atomic.h"
#include "geometry.h"

typedef uint64_t phys_t; /* 64 bits on every architecture: LPAE outgrows a pointer */

#define PAGE_SHIFT 12
#define PAGE_SIZE (UINT64_C(1) << PAGE_SHIFT)
#define BIT(n) (UINT64_C(1) << (n))
#define COUNT_OF(array) (sizeof(array) / sizeof((array)[0]))

#define MUST_USE __attribute__((warn_unused_result))
#define ALWAYS_INLINE inline __attribute__((always_inline))
#define NOINLINE __attribute__((noinline))
#define COLD __attribute__((cold, noinline))
#define LIKELY(condition) __builtin_expect(!!(condition), 1)

#define LOAD_ACQUIRE(pointer) __atomic_load_n(pointer, __ATOMIC_ACQUIRE)
#define STORE_RELEASE(pointer, value) __atomic_store_n(pointer, value, __ATOMIC_RELEASE)

/* The monitor runs with interrupts masked, so a holder is never interrupted. */
static inline void spin_lock(uint32_t *lock)
{
	while (!swap_if(lock, 0, 1))
		continue;
}

static inline void spin_unlock(uint32_t *lock)
{
	STORE_RELEASE(lock, 0);
}

struct range {
	phys_t start;
	phys_t end;
};

static inline bool range_holds(struct range range, phys_t address)
{
	return address >= range.start && address < range.end;
}

static inline bool ranges_overlap(struct range a, struct range b)
{
	return a.start < b.end && b.start < a.end;
}

static inline uint64_t align_down(uint64_t value, uint64_t size)
{
	return value & ~(size - 1);
}

static inline uint64_t align_up(uint64_t value, uint64_t size)
{
	return align_down(value + size - 1, size);
}

#define RANGES_MAX 32

struct ranges {
	size_t count;
	struct range at[RANGES_MAX];
};

static inline const struct range *ranges_find(const struct ranges *ranges, struct range wanted)
{
	for (size_t i = 0; i < ranges->count; i++) {
		if (ranges_overlap(ranges->at[i], wanted))
			return &ranges->at[i];
	}
	return NULL;
}

/* What a call returns. */
struct reply {
	uintptr_t status;
	uint64_t value;
};

static inline struct reply reply_ok(uint64_t value)
{
	return (struct reply){KEEL_OK, value};
}

static inline struct reply reply_with(enum keel_status status)
{
	return (struct reply){status, 0};
}

#endif
