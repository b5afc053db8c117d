// SPDX-License-Identifier: BSD-3-Clause
/* Every call that the kernel can make, but for those to firmware. */
#include "lock.h"
#include "log.h"
#include "pool.h"
#include "services.h"
#include "space.h"
#include "table.h"

static NOINLINE struct reply other_call(uintptr_t number, uint64_t a, uint64_t b, uint64_t c,
					struct cpu *cpu)
{
	enum phase phase = monitor.phase;

	if (number == KEEL_CALL_READ_COUNTER)
		return log_read_counter(cpu, a);
	if (number == KEEL_CALL_WRITE_REGISTER && phase != PHASE_BOOT)
		return arch_write_register(cpu, a, b);
	if (number == KEEL_CALL_SEAL_REGISTERS && phase == PHASE_BOOT)
		return seal_registers(cpu, a, b);
	if (number == KEEL_CALL_GROW_POOL && phase == PHASE_SEALED)
		return pool_declare(cpu, a, b);
	if (number == KEEL_CALL_LOCK && phase == PHASE_SEALED)
		return lock_kernel(cpu);
#if KEEL_TESTING
	if (number == KEEL_CALL_TEST && phase == PHASE_LOCKED)
		return testing_call(cpu, a, b);
#endif
	return services_call(number, a, b, c, cpu);
}

struct reply monitor_call(uintptr_t number, uint64_t a, uint64_t b, uint64_t c, struct cpu *cpu)
{
	cpu->counters[number % KEEL_CALL_LIMIT]++;

	/* Before the lock no frame is a table and no root is registered, so these two refuse. */
	if (LIKELY(number == KEEL_CALL_SET_ENTRY))
		return table_set_entry(cpu, a, b);
	if (number == KEEL_CALL_SWITCH_SPACE)
		return space_switch(cpu, a);
	if (monitor.phase != PHASE_LOCKED)
		return other_call(number, a, b, c, cpu);
	if (LIKELY(number == KEEL_CALL_SET_ENTRIES))
		return table_set_entries(cpu, a, b, c);
	if (LIKELY(number == KEEL_CALL_CLEAR_ENTRIES))
		return table_clear_entries(cpu, a, b);
	if (LIKELY(number == KEEL_CALL_SEND))
		return services_call(KEEL_CALL_SEND, a, b, c, cpu);

	switch (number) {
	case KEEL_CALL_FLIP_ENTRIES:
		return table_flip_entries(cpu, a, b, c);
	case KEEL_CALL_CREATE_SPACE:
		return space_create(cpu, a, b);
	case KEEL_CALL_DESTROY_SPACE:
		return space_destroy(cpu, a);
	case KEEL_CALL_RETYPE_TABLE:
		return pool_retype(cpu, a, b);
	case KEEL_CALL_GROW_POOL:
		return pool_grow(cpu, a, b);
	case KEEL_CALL_SHRINK_POOL:
		return pool_shrink(cpu, a, b);
	case KEEL_CALL_SPLIT_BLOCK:
		return pool_split_block(cpu, a);
	case KEEL_CALL_REPORT_WRITE:
		return log_report_write(cpu, a, b);
	case KEEL_CALL_SWITCH_LEVEL:
		return services_call(KEEL_CALL_SWITCH_LEVEL, a, b, c, cpu);
	default:
		return other_call(number, a, b, c, cpu);
	}
}
