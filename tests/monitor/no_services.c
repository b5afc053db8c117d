// SPDX-License-Identifier: BSD-3-Clause
/* The core stands alone in these tests. Those in tests/selinux link the real services instead. */
#include "log.h"
#include "services.h"

struct reply services_call(uintptr_t number, uint64_t a, uint64_t b, uint64_t c, struct cpu *cpu)
{
	(void)c;
	return refuse(cpu, KEEL_NO_SUCH_CALL, a, b, number);
}

enum keel_status services_admit_spaces(void)
{
	return KEEL_OK;
}

void services_space_created(const struct space *space, const struct space *parent)
{
	(void)space;
	(void)parent;
}

void services_space_destroyed(struct space *space)
{
	(void)space;
}

enum keel_status services_protection(uint64_t offset)
{
	(void)offset;
	return KEEL_CODE_ACCESS;
}

bool services_entry_is_pinned(const uint64_t *slot, uint32_t table)
{
	(void)slot;
	arch_stop("a table is watched, and there is no service", table);
}

void services_entry_changed(const uint64_t *slot, uint32_t table)
{
	(void)services_entry_is_pinned(slot, table);
}

void services_leave_level(struct cpu *cpu)
{
	arch_stop("a CPU has a level, and there is no service", cpu->level);
}
