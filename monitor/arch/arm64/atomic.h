/* SPDX-License-Identifier: BSD-3-Clause */
/* The atomics on the fast paths. arch/host/atomic.h has their meaning in plain C. */
#ifndef ARM64_ATOMIC_H
#define ARM64_ATOMIC_H

#include <stdbool.h>
#include <stdint.h>

#define LOAD(pointer) (*(const volatile __typeof__(*(pointer)) *)(pointer))
#define STORE(pointer, value) (*(volatile __typeof__(*(pointer)) *)(pointer) = (value))

static inline __attribute__((always_inline)) bool swap_if(uint32_t *word, uint32_t expected,
							  uint32_t desired)
{
	__asm__ goto("1: ldaxr w16, [%0]; cmp w16, %w1; b.ne %l[differs]\n"
		     "stxr w16, %w2, [%0]; cbnz w16, 1b"
		     :
		     : "r"(word), "r"(expected), "r"(desired)
		     : "x16", "cc", "memory"
		     : differs);
	return true;
differs:
	return false;
}

static inline __attribute__((always_inline)) bool increment_below(uint32_t *word, uint32_t limit)
{
	__asm__ goto("1: ldxr w16, [%0]; cmp w16, %w1; b.hs %l[too_high]\n"
		     "add w16, w16, #1; stxr w17, w16, [%0]; cbnz w17, 1b"
		     :
		     : "r"(word), "r"(limit)
		     : "x16", "x17", "cc", "memory"
		     : too_high);
	return true;
too_high:
	return false;
}

static inline __attribute__((always_inline)) void decrement_unless(uint32_t *word, uint32_t bit)
{
	__asm__ volatile("1: ldxr w16, [%0]; tbnz w16, %1, 2f\n"
			 "sub w16, w16, #1; stlxr w17, w16, [%0]; cbnz w17, 1b\n"
			 "2:"
			 :
			 : "r"(word), "i"(__builtin_ctz(bit))
			 : "x16", "x17", "memory");
}

#endif
