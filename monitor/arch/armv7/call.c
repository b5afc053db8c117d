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

static ALWAYS_INLINE void give_back(uintptr_t *r, struct reply reply)
{
	r[0] = reply.status;
	r[2] = (uint32_t)reply.value;
	r[3] = (uint32_t)(reply.value >> 32);
}

/* The batches again, for the usual arguments: those that fit in 32 bits. */
static FLAT NOINLINE void set_entries(struct cpu *cpu, uintptr_t *r)
{
	give_back(r, monitor_call(KEEL_CALL_SET_ENTRIES, r[1], r[2], r[4], cpu));
}

static FLAT NOINLINE void clear_entries(struct cpu *cpu, uintptr_t *r)
{
	give_back(r, monitor_call(KEEL_CALL_CLEAR_ENTRIES, r[1], r[2], 0, cpu));
}

static FLAT NOINLINE void flip_entries(struct cpu *cpu, uintptr_t *r)
{
	give_back(r, monitor_call(KEEL_CALL_FLIP_ENTRIES, r[1], r[2], pair(r[4], r[5]), cpu));
}

static NOINLINE void wide_call(struct cpu *cpu, uintptr_t *r)
{
	give_back(r, monitor_call(r[0], pair(r[1], r[6]), pair(r[2], r[3]), pair(r[4], r[5]), cpu));
}

static NOINLINE void relay(struct cpu *cpu, uintptr_t *r)
{
	firmware_call(cpu, r);
}

void call_any(struct cpu *cpu, uintptr_t *r)
{
	if (r[0] == KEEL_CALL_CLEAR_ENTRIES && !(r[6] | r[3]))
		clear_entries(cpu, r);
	else if (r[0] == KEEL_CALL_SET_ENTRIES && !(r[6] | r[3] | r[5]))
		set_entries(cpu, r);
	else if (r[0] == KEEL_CALL_FLIP_ENTRIES && !(r[6] | r[3]))
		flip_entries(cpu, r);
	else if (r[0] < KEEL_CALL_LIMIT)
		wide_call(cpu, r);
	else
		relay(cpu, r);
}
