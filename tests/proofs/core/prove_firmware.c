// SPDX-License-Identifier: BSD-3-Clause
/* R6 and R7: what reaches the firmware. The numbers are from SMCCC and PSCI. */
#include "calling.h"
#include "firmware.h"
#include "optee.h"
#include "space.h"

#define CPUS 4U
#define OWNER(function) ((function) >> 24 & 0x3f)
#define ARCHITECTURE 0
#define STANDARD 4
#define TRUSTED_OS 50
#define WIDTH 0x40000000U

static struct cpu others[CPUS - 1];
static phys_t monitor_entry;
static bool relayed, redirected, left_its_space;

phys_t arch_cpu_entry_point(void)
{
	return monitor_entry;
}

struct reply space_switch(struct cpu *cpu, uint64_t id)
{
	left_its_space = cpu == &caller && id == KEEL_SPACE_EMPTY;
	return reply_ok(0);
}

/* No vendor's call, no MIGRATE, and none of PSCI 1.1 that takes an address. */
static bool is_harmless(uintptr_t function)
{
	uint32_t number = function & 0xffffff;
	bool power = (number <= 0xa && number != 5) || number == 0xe;
	bool random = number >= 0x50 && number <= 0x53;

	return function == (uint32_t)function &&
	       (OWNER(function) == ARCHITECTURE || OWNER(function) >= TRUSTED_OS ||
		(OWNER(function) == STANDARD && (power || random)));
}

/* Which argument is an entry point, or 0. */
static size_t entry_argument(uintptr_t function)
{
	const struct psci_0_1 *old = &monitor.psci_0_1;

	if (old->in_use)
		return function == old->cpu_on || function == old->cpu_suspend ? 2 : 0;
	if ((function & ~WIDTH) == 0x84000001 || (function & ~WIDTH) == 0x84000003)
		return 2;
	return (function & ~WIDTH) == 0x8400000e;
}

void optee_relay(struct cpu *cpu, uintptr_t arguments[FIRMWARE_ARGUMENTS])
{
	const struct psci_0_1 *old = &monitor.psci_0_1;
	uintptr_t function = arguments[0];
	size_t entry = entry_argument(function);
	bool turns_off = function == (old->in_use ? old->cpu_off : 0x84000002);

	PROVE(cpu == &caller && function &&
		      (old->in_use ? entry || turns_off : is_harmless(function)),
	      "R7: only a harmless call is relayed");
	PROVE(!entry || (arguments[entry] == (uintptr_t)monitor_entry && !arguments[entry + 1] &&
			 monitor.phase != PHASE_BOOT),
	      "R6: a CPU starts in the monitor, after the seal");
	PROVE(entry || !turns_off || left_its_space, "a CPU that turns off holds no space");
	relayed = true;
	redirected = entry;
	for (size_t i = 0; i < 4; i++)
		arguments[i] = ANY(uintptr_t);
}

void prove_firmware(void)
{
	uintptr_t arguments[FIRMWARE_ARGUMENTS];

	HAVOC(arguments);
	monitor_entry = ANY(phys_t);
	monitor.phase = ANY(enum phase);
	monitor.kernel = ANY(struct kernel);
	monitor.psci_0_1 = ANY(struct psci_0_1);
	monitor.psci_0_1.in_use = ANY_BOOL();
	monitor.cpu_count = ANY(uint32_t);
	ASSUME(monitor.cpu_count <= CPUS);
	for (uint32_t i = 0; i < CPUS; i++) {
		monitor.cpus[i] = i ? &others[i - 1] : &caller;
		monitor.cpus[i]->hardware_id = ANY(uint64_t);
	}

	firmware_call(&caller, arguments);

	for (uint32_t i = 0; i < CPUS; i++) {
		uintptr_t entry = monitor.cpus[i]->entry_point;

		PROVE(!entry ||
			      range_holds(monitor.kernel.text, entry - monitor.kernel.image_offset),
		      "R6: a CPU goes on to the kernel's text");
	}
	PROVE(!(relayed && refusals), "a refused call is not relayed");
	REACHABLE(redirected && others[1].entry_point, "another CPU is started");
	REACHABLE(redirected && monitor.psci_0_1.in_use, "PSCI 0.1 is relayed");
	REACHABLE(refusals, "a call is refused");
}
