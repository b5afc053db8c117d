// SPDX-License-Identifier: BSD-3-Clause
/* The allow-list for firmware calls, and the PSCI relay that keeps every CPU under the monitor. */
#include "firmware.h"

#include "log.h"
#include "optee.h"
#include "space.h"

/* A call that passes an address has a number for each width, and only our own is relayed. */
#define NATIVE(function) ((function) | (sizeof(uintptr_t) == 8 ? 0x40000000U : 0))

#define NO_FUNCTION 0U
#define SMCCC_VERSION 0x80000000U
#define SMCCC_ARCH_FEATURES 0x80000001U
#define PSCI_CPU_SUSPEND NATIVE(0x84000001U)
#define PSCI_CPU_OFF 0x84000002U
#define PSCI_CPU_ON NATIVE(0x84000003U)
#define PSCI_FEATURES 0x8400000aU
#define PSCI_SYSTEM_SUSPEND NATIVE(0x8400000eU)
#define HYPERVISOR_UID 0x8600ff01U

#define SMCCC_1_1 0x10001U /* later versions pass more registers than the relay does */
#define NOT_SUPPORTED ((uintptr_t)-1)
#define INVALID_PARAMETERS ((uintptr_t)-2)
#define INVALID_ADDRESS ((uintptr_t)-9)

static const struct {
	uint32_t first;
	uint32_t last;
} allowed[] = {
	{SMCCC_VERSION, SMCCC_ARCH_FEATURES},
	{0x80003fff, 0x80003fff}, /* Spectre workarounds 3, 2 and 1 */
	{0x80007fff, 0x80008000},
	{0x84000000, 0x84000000}, /* PSCI_VERSION */
	{PSCI_CPU_SUSPEND, PSCI_CPU_SUSPEND},
	{PSCI_CPU_OFF, PSCI_CPU_OFF},
	{PSCI_CPU_ON, NATIVE(0x84000004U)},	    /* and AFFINITY_INFO */
	{0x84000006, 0x84000006},		    /* MIGRATE_INFO_TYPE */
	{NATIVE(0x84000007U), NATIVE(0x84000007U)}, /* MIGRATE_INFO_UP_CPU */
	{PSCI_SYSTEM_OFF, PSCI_FEATURES},	    /* and SYSTEM_RESET */
	{PSCI_SYSTEM_SUSPEND, PSCI_SYSTEM_SUSPEND},
	{0x84000050, 0x84000052}, /* the random number service */
	{NATIVE(0x84000053U), NATIVE(0x84000053U)},
	/* OP-TEE. optee.c checks the memory that these name. */
	{0x32000003, 0x32000004}, /* return from RPC, call with argument */
	{0x32000012, 0x32000013}, /* the same with an RPC buffer, or in registered memory */
	{0xb2000000, 0xb2000001}, /* UUID, revision */
	{0xb2000007, 0xb2000007}, /* shared memory's place */
	{0xb2000009, 0xb200000b}, /* capabilities, shared memory cache */
	{0xb200000f, 0xb2000011}, /* thread count, notifications */
	{0xbf00ff01, 0xbf00ff01}, /* API identity and revision */
	{0xbf00ff03, 0xbf00ff03},
};

static bool is_allowed(uintptr_t function)
{
	for (size_t i = 0; i < COUNT_OF(allowed); i++) {
		if (function >= allowed[i].first && function <= allowed[i].last)
			return true;
	}
	return false;
}

/* Firmware with PSCI 0.1 may mean anything by a standard number, so only its own are relayed. */
static uintptr_t standard_number(uintptr_t function)
{
	const struct psci_0_1 *own = &monitor.psci_0_1;

	if (!own->in_use || function == NO_FUNCTION)
		return function;
	if (function == own->cpu_on)
		return PSCI_CPU_ON;
	if (function == own->cpu_suspend)
		return PSCI_CPU_SUSPEND;
	return function == own->cpu_off ? PSCI_CPU_OFF : NO_FUNCTION;
}

static struct cpu *cpu_with_id(uint64_t hardware_id)
{
	for (uint32_t i = 0; i < monitor.cpu_count; i++) {
		if (monitor.cpus[i]->hardware_id == hardware_id)
			return monitor.cpus[i];
	}
	return NULL;
}

/*
 * Keeps the kernel's entry point and argument, and gives firmware the monitor's own. The kernel's
 * is a virtual address. The latest request for a CPU wins, even one that firmware turns down.
 */
static bool redirect(struct cpu *cpu, struct cpu *target, uintptr_t entry[2])
{
	if (monitor.phase == PHASE_BOOT ||
	    !range_holds(monitor.kernel.text, entry[0] - monitor.kernel.image_offset)) {
		refuse(cpu, KEEL_BAD_ENTRY_POINT, entry[0], 0, target->hardware_id);
		return false;
	}
	STORE(&target->entry_point, entry[0]);
	STORE(&target->entry_argument, entry[1]);
	entry[0] = (uintptr_t)arch_cpu_entry_point();
	entry[1] = 0;
	return true;
}

/* Returns 0 if the call, as it now stands, goes on to firmware, or else the error to answer. */
static uintptr_t prepare(struct cpu *cpu, uintptr_t function, uintptr_t *arguments)
{
	struct cpu *target = NULL;

	/* Linux asks these to learn what there is, and "nothing" is an answer, not a refusal. */
	if (function == HYPERVISOR_UID)
		return NOT_SUPPORTED;
	if (function == PSCI_FEATURES || function == SMCCC_ARCH_FEATURES)
		return is_allowed(arguments[1]) ? 0 : NOT_SUPPORTED;

	if (!is_allowed(function)) {
		refuse(cpu, KEEL_UNKNOWN_FIRMWARE_CALL, arguments[0], 0, arguments[1]);
		return NOT_SUPPORTED;
	}
	switch (function) {
	case PSCI_CPU_ON:
		target = cpu_with_id(arguments[1]);
		if (!target) {
			refuse(cpu, KEEL_NO_SUCH_CPU, arguments[2], 0, arguments[1]);
			return INVALID_PARAMETERS;
		}
		return redirect(cpu, target, &arguments[2]) ? 0 : INVALID_ADDRESS;
	case PSCI_CPU_SUSPEND:
		/* Linux gives no entry point for a state that keeps the CPU's registers. */
		if (!arguments[2])
			arguments[2] = (uintptr_t)(monitor.kernel.text.start +
						   monitor.kernel.image_offset);
		return redirect(cpu, cpu, &arguments[2]) ? 0 : INVALID_ADDRESS;
	case PSCI_SYSTEM_SUSPEND:
		return redirect(cpu, cpu, &arguments[1]) ? 0 : INVALID_ADDRESS;
	case PSCI_CPU_OFF:
		space_switch(cpu, KEEL_SPACE_EMPTY);
		return 0;
	default:
		return 0;
	}
}

void firmware_call(struct cpu *cpu, uintptr_t arguments[FIRMWARE_ARGUMENTS])
{
	uintptr_t function = standard_number(arguments[0]);
	uintptr_t error = prepare(cpu, function, arguments);

	cpu->counters[KEEL_COUNTER_FIRMWARE]++;
	if (error) {
		arguments[0] = error;
		return;
	}
	optee_relay(cpu, arguments);
	if (function == SMCCC_VERSION && (int32_t)arguments[0] > (int32_t)SMCCC_1_1)
		arguments[0] = SMCCC_1_1;
}

void firmware_cpu_started(struct cpu *cpu)
{
	cpu->counters[KEEL_COUNTER_CPU_STARTS]++;
	__atomic_fetch_or(&monitor.log->cpus_covered, 1U << cpu->index, __ATOMIC_RELAXED);
	space_switch(cpu, KEEL_SPACE_EMPTY);
}
