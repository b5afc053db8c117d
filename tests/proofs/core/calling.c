// SPDX-License-Identifier: BSD-3-Clause
#include "calling.h"

#include "log.h"
#include "proof.h"

struct monitor monitor;
struct cpu caller;
unsigned int refusals;

struct reply refuse(struct cpu *cpu, enum keel_status status, uint64_t address, uint64_t old_value,
		    uint64_t new_value)
{
	(void)address, (void)old_value, (void)new_value;
	PROVE(cpu && status != KEEL_OK && (uint32_t)KEEL_RULE(status) < KEEL_RULES,
	      "a refusal names a rule");
	refusals++;
	return (struct reply){status, 0};
}

struct reply make_call(enum keel_call number, uint64_t a, uint64_t b, uint64_t c)
{
	struct reply reply = monitor_call(number, a, b, c, &caller);

	PROVE(refusals == (reply.status != KEEL_OK), "a refusal is logged, once");
	return reply;
}
