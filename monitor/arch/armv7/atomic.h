/* SPDX-License-Identifier: BSD-3-Clause */
/* The atomics on the fast paths. arch/host/atomic.h has their meaning in plain C. */
#ifndef ARMV7_ATOMIC_H
#define ARMV7_ATOMIC_H

#include <stdbool.h>
#include <stdint.h>

/* With LPAE an aligned LDRD or STRD is one access. The compiler might choose two, or an LDM. */
static inline __attribute__((always_inline)) uint64_t load_pair(const void *pair)
{
	uint64_t value;

	__asm__ volatile("ldrd %Q0, %R0, %1" : "=r"(value) : "m"(*(const uint64_t *)pair));
	return value;
}

static inline __attribute__((always_inline)) void store_pair(void *pair, uint64_t value)
{
	__asm__ volatile("strd %Q1, %R1, %0" : "=m"(*(uint64_t *)pair) : "r"(value));
}

#define LOAD(pointer)                                                      \
	__builtin_choose_expr(sizeof(*(pointer)) == 8, load_pair(pointer), \
			      *(const volatile __typeof__(*(pointer)) *)(pointer))
#define STORE(pointer, value)                                                                  \
	__builtin_choose_expr(sizeof(*(pointer)) == 8, store_pair(pointer, (uint64_t)(value)), \
			      (void)(*(volatile __typeof__(*(pointer)) *)(pointer) = (value)))

/* GCC 12 deletes an asm goto here, stores and all, if both ways out of it lead to one place. */
#define KEEP_APART() __asm__ volatile("")
/* It also counts one as a single instruction, and so would put literals out of reach. */
#define COUNT_SIX_MORE() __asm__ volatile("\n\n\n\n\n")

static inline __attribute__((always_inline)) bool swap_if(uint32_t *word, uint32_t expected,
							  uint32_t desired)
{
	COUNT_SIX_MORE();
	__asm__ goto("1: ldrex ip, [%0]; cmp ip, %1; bne %l[differs]\n"
		     "strex ip, %2, [%0]; cmp ip, #0; bne 1b; dmb ish"
		     :
		     : "r"(word), "rI"(expected), "r"(desired)
		     : "ip", "cc", "memory"
		     : differs);
	return true;
differs:
	KEEP_APART();
	return false;
}

static inline __attribute__((always_inline)) bool increment_below(uint32_t *word, uint32_t limit)
{
	COUNT_SIX_MORE();
	__asm__ goto("1: ldrex ip, [%0]; cmp ip, %1; bhs %l[too_high]\n"
		     "add ip, ip, #1; strex lr, ip, [%0]; cmp lr, #0; bne 1b"
		     :
		     : "r"(word), "rI"(limit)
		     : "ip", "lr", "cc", "memory"
		     : too_high);
	return true;
too_high:
	KEEP_APART();
	return false;
}

static inline __attribute__((always_inline)) void decrement_unless(uint32_t *word, uint32_t bit)
{
	__asm__ volatile("dmb ish\n"
			 "1: ldrex ip, [%0]; tst ip, %1; bne 2f\n"
			 "sub ip, ip, #1; strex lr, ip, [%0]; cmp lr, #0; bne 1b\n"
			 "2:"
			 :
			 : "r"(word), "rI"(bit)
			 : "ip", "lr", "cc", "memory");
}

#endif
