// SPDX-License-Identifier: BSD-3-Clause
/* Any number reaches one handler: its own, in a phase that it is for, or else the services'. */
#include "lock.h"
#include "log.h"
#include "pool.h"
#include "proof.h"
#include "services.h"
#include "space.h"
#include "table.h"

#define BOOT BIT(PHASE_BOOT)
#define SEALED BIT(PHASE_SEALED)
#define LOCKED BIT(PHASE_LOCKED)
#define ALWAYS (BOOT | SEALED | LOCKED)

struct monitor monitor;
static struct cpu caller;
static uintptr_t asked;
static unsigned int by_core, by_services;

#define HANDLER(function, call, phases, ...)                                    \
	struct reply function(struct cpu *cpu, ##__VA_ARGS__)                   \
	{                                                                       \
		PROVE(cpu == &caller && asked == KEEL_CALL_##call &&            \
			      ((phases)&BIT(monitor.phase)),                    \
		      #function " is reached by its number, and in its phase"); \
		by_core++;                                                      \
		return ANY(struct reply);                                       \
	}

HANDLER(table_set_entry, SET_ENTRY, ALWAYS, phys_t a, uint64_t b)
HANDLER(table_set_entries, SET_ENTRIES, LOCKED, phys_t a, phys_t b, uint64_t c)
HANDLER(table_clear_entries, CLEAR_ENTRIES, LOCKED, phys_t a, uint64_t b)
HANDLER(table_flip_entries, FLIP_ENTRIES, LOCKED, phys_t a, uint64_t b, uint64_t c)
HANDLER(space_switch, SWITCH_SPACE, ALWAYS, uint64_t a)
HANDLER(space_create, CREATE_SPACE, LOCKED, phys_t a, bool b)
HANDLER(space_destroy, DESTROY_SPACE, LOCKED, uint64_t a)
HANDLER(pool_retype, RETYPE_TABLE, LOCKED, phys_t a, uint64_t b)
HANDLER(pool_declare, GROW_POOL, SEALED, phys_t a, uint64_t b)
HANDLER(pool_grow, GROW_POOL, LOCKED, phys_t a, uint64_t b)
HANDLER(pool_shrink, SHRINK_POOL, LOCKED, phys_t a, uint64_t b)
HANDLER(pool_split_block, SPLIT_BLOCK, LOCKED, phys_t a)
HANDLER(arch_write_register, WRITE_REGISTER, SEALED | LOCKED, uint64_t a, uint64_t b)
HANDLER(log_report_write, REPORT_WRITE, LOCKED, phys_t a, uint64_t b)
HANDLER(log_read_counter, READ_COUNTER, ALWAYS, uint64_t a)
HANDLER(seal_registers, SEAL_REGISTERS, BOOT, uint64_t a, uint64_t b)
HANDLER(lock_kernel, LOCK, SEALED)

struct reply services_call(uintptr_t number, uint64_t a, uint64_t b, uint64_t c, struct cpu *cpu)
{
	PROVE(cpu == &caller && number == asked, "the services get the number as it came");
	by_services++;
	return ANY(struct reply);
}

void prove_dispatch(void)
{
	asked = ANY(uintptr_t);
	monitor.phase = ANY(enum phase);
	ASSUME((unsigned int)monitor.phase <= PHASE_LOCKED);
	monitor_call(asked, ANY(uint64_t), ANY(uint64_t), ANY(uint64_t), &caller);
	PROVE(by_core + by_services == 1, "one handler runs");
	PROVE(asked != KEEL_CALL_TEST || by_services, "a release build has no test call");
	REACHABLE(by_core, "the core takes a call");
	REACHABLE(by_services && asked == KEEL_CALL_LOCK, "a set-up call is passed over");
}
