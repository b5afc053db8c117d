// SPDX-License-Identifier: BSD-3-Clause
/* From 32-bit registers to the core's arguments, and back. docs/abi.md has the convention. */
#include "arm.h"
#include "firmware.h"

_Static_assert(CALL_SET_ENTRY == KEEL_CALL_SET_ENTRY && CALL_SWITCH_SPACE == KEEL_CALL_SWITCH_SPACE,
	       "assembly knows these numbers");

#define FLAT __attribute__((flatten))

FLAT uintptr_t call_set_entry(struct cpu *cpu, uint32_t slot, uint64_t descriptor)
{
	return monitor_call(KEEL_CALL_SET_ENTRY, slot, descriptor, 0, cpu).status;
}

FLAT uintptr_t call_switch_space(struct cpu *cpu, uint32_t id)
{
	return monitor_call(KEEL_CALL_SWITCH_SPACE, id, 0, 0, cpu).status;
}

static uint64_t pair(uintptr_t low, uintptr_t high)
{
	return (uint64_t)high << 32 | low;
}

void call_any(struct cpu *cpu, uintptr_t *r)
{
	if (r[0] >= KEEL_CALL_LIMIT) {
		firmware_call(cpu, r);
		return;
	}

	struct reply reply =
		monitor_call(r[0], pair(r[1], r[6]), pair(r[2], r[3]), pair(r[4], r[5]), cpu);

	r[0] = reply.status;
	r[2] = (uint32_t)reply.value;
	r[3] = (uint32_t)(reply.value >> 32);
}
