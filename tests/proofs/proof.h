/* SPDX-License-Identifier: BSD-3-Clause */
/* What every harness is written with. See docs/proofs.md. */
#ifndef PROOF_H
#define PROOF_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#ifdef __clang_analyzer__ /* the linter does not know CBMC's built-ins */
_Noreturn void proof_ends(void);
#define __CPROVER_assume(condition) ((condition) ? (void)0 : proof_ends())
#define __CPROVER_assert(condition, claim) __CPROVER_assume(condition)
void __CPROVER_havoc_object(void *object);
void *__CPROVER_allocate(size_t size, bool zeroed);
bool __CPROVER_r_ok(const void *start, size_t size);
bool __CPROVER_w_ok(const void *start, size_t size);
bool __CPROVER_same_object(const void *a, const void *b);
size_t __CPROVER_POINTER_OFFSET(const void *pointer);
#endif

#define ASSUME(condition) __CPROVER_assume(condition)
#define PROVE(condition, claim) __CPROVER_assert(condition, claim)

/* The proof fails unless some run gets here with the condition true. */
#if defined(NO_OUTCOMES) || defined(__clang_analyzer__)
#define REACHABLE(condition, outcome) ((void)(condition))
#else
#define REACHABLE(condition, outcome) __CPROVER_assert(!(condition), "reachable: " outcome)
#endif

/* Gives any value to the whole variable that this points into. */
#define HAVOC(pointer) __CPROVER_havoc_object(pointer)

#ifdef __clang_analyzer__
#define ANY(type)             \
	({                    \
		type any_;    \
		HAVOC(&any_); \
		any_;         \
	})
#else
#define ANY(type)          \
	({                 \
		type any_; \
		any_;      \
	}) /* to CBMC, a variable without a value has every value */
#endif

/* ANY(bool) could be a byte other than 0 and 1. */
#define ANY_BOOL() (ANY(uint8_t) != 0)

#endif
