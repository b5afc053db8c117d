/* SPDX-License-Identifier: BSD-3-Clause */
/* What the proofs of all services assume of the machine and the core. Include it first. */
#ifndef PROOF_SERVICE_H
#define PROOF_SERVICE_H

#include "proof.h"

/* One CPU runs, so these are plain accesses, which CBMC follows far more cheaply. */
#define __atomic_load_n(pointer, order) (*(pointer))
#define __atomic_store_n(pointer, value, order) ((void)(*(pointer) = (value)))
#define __atomic_compare_exchange_n(pointer, expected, desired, weak, success, failure) \
	(*(pointer) == *(expected) ? (*(pointer) = (desired), true)                     \
				   : (*(expected) = *(pointer), false))
#define __atomic_thread_fence(order) ((void)0)

/* They tie the capacities to the ABI, and the proofs shrink the capacities. */
#define _Static_assert(...)

#include "log.h"
#include "space.h"

#define IMPLIES(premise, conclusion) (!(premise) || (conclusion))
#define SUBSET(part, whole) (((part) & ~(whole)) == 0)

/* Any number in the range. What is proved of it holds for all of them. */
static inline uint32_t any_in(uint32_t first, uint32_t end)
{
	uint32_t number = ANY(uint32_t);

	ASSUME(number >= first && number < end);
	return number;
}

struct monitor monitor;
static uint64_t time_now;

uint64_t arch_now(void)
{
	return time_now;
}

struct reply refuse(struct cpu *cpu, enum keel_status status, uint64_t address, uint64_t old_value,
		    uint64_t new_value)
{
	PROVE(status != KEEL_OK && KEEL_RULE((uint32_t)status) < KEEL_RULES,
	      "a refusal names a rule that the log has");
	return (struct reply){status, 0};
}

_Noreturn void arch_stop(const char *why, uint64_t detail)
{
	PROVE(false, "no call stops the monitor");
	ASSUME(false);
}

#endif
