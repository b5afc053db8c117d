// SPDX-License-Identifier: BSD-3-Clause
#include "firmware.h"
#include "kernel.h"

#define SMCCC_VERSION 0x80000000U
#define SMCCC_ARCH_FEATURES 0x80000001U
#define ENTRY (TEXT_ADDRESS + 0x40)

static void expect_redirected(unsigned int cpu, size_t position, uintptr_t argument)
{
	EXPECT_EQ(host.firmware_arguments[position], HOST_ENTRY_POINT);
	EXPECT_EQ(host.firmware_arguments[position + 1], 0);
	EXPECT_EQ(host.cpus[cpu].core.entry_point, ENTRY);
	EXPECT_EQ(host.cpus[cpu].core.entry_argument, argument);
}

TEST(cpus_start_and_resume_in_the_monitor)
{
	boot();
	OK(call_firmware(CPU_ON, HOST_HARDWARE_ID(2), ENTRY, 77));
	EXPECT_EQ(host.firmware_arguments[1], HOST_HARDWARE_ID(2));
	expect_redirected(2, 2, 77);
	on_cpu(1);
	OK(call_firmware(CPU_SUSPEND, 0x10000, ENTRY, 78));
	EXPECT_EQ(host.firmware_arguments[1], 0x10000);
	expect_redirected(1, 2, 78);
	on_cpu(3);
	OK(call_firmware(SYSTEM_SUSPEND, ENTRY, 79, 0));
	expect_redirected(3, 1, 79);
}

TEST(psci_0_1_has_its_own_numbers_and_no_other_call)
{
	const uintptr_t others[] = {0, CPU_ON, CPU_SUSPEND, PSCI_SYSTEM_OFF, SMCCC_VERSION};

	boot();
	monitor.psci_0_1 = (struct psci_0_1){.in_use = true, .cpu_off = 0x5f, .cpu_on = 0x60};
	OK(call_firmware(0x60, HOST_HARDWARE_ID(2), ENTRY, 77));
	EXPECT_EQ(host.firmware_arguments[0], 0x60);
	expect_redirected(2, 2, 77);
	REFUSED(KEEL_BAD_ENTRY_POINT, call_firmware(0x60, HOST_HARDWARE_ID(2), TEXT, 0));
	for (size_t i = 0; i < COUNT_OF(others); i++)
		REFUSED(KEEL_UNKNOWN_FIRMWARE_CALL,
			call_firmware(others[i], HOST_HARDWARE_ID(1), ENTRY, 0));
	monitor.psci_0_1.cpu_suspend = 0x5e;
	OK(call_firmware(0x5e, 0, ENTRY, 78));
	expect_redirected(0, 2, 78);
	OK(call_firmware(0x5f, 0, 0, 0));
}

TEST(cpus_start_only_in_kernel_text)
{
	const uintptr_t entries[] = {TEXT, LINEAR(TEXT), TEXT_ADDRESS - 4, IN_IMAGE(RODATA), OWN};

	boot();
	for (size_t i = 0; i < COUNT_OF(entries); i++) {
		struct reply reply = call_firmware(CPU_ON, HOST_HARDWARE_ID(1), entries[i], 0);

		REFUSED(KEEL_BAD_ENTRY_POINT, reply);
		EXPECT_EQ(reply.value, -9);
		REFUSED(KEEL_BAD_ENTRY_POINT, call_firmware(CPU_SUSPEND, 0, entries[i], 0));
		REFUSED(KEEL_BAD_ENTRY_POINT, call_firmware(SYSTEM_SUSPEND, entries[i], 0, 0));
	}
}

TEST(no_cpu_starts_before_the_seal)
{
	struct memory_map map = describe_machine();

	start_monitor(&map);
	REFUSED(KEEL_BAD_ENTRY_POINT, call_firmware(CPU_ON, HOST_HARDWARE_ID(1), TEXT, 0));
}

TEST(only_known_cpus_start)
{
	const uintptr_t ids[] = {1, HOST_HARDWARE_ID(HOST_CPUS), HOST_HARDWARE_ID(1) | BIT(32)};

	boot();
	for (size_t i = 0; i < COUNT_OF(ids); i++) {
		struct reply reply = call_firmware(CPU_ON, ids[i], ENTRY, 0);

		REFUSED(KEEL_NO_SUCH_CPU, reply);
		EXPECT_EQ(reply.value, -2);
	}
}

TEST(cpu_gives_up_its_space_when_it_stops_or_restarts)
{
	boot();

	uint64_t space = new_process().space;

	OK(call_firmware(CPU_OFF, 0, 0, 0));
	OK(destroy_space(space));
	space = new_process().space;
	firmware_cpu_started(monitor.cpus[0]);
	OK(destroy_space(space));
	EXPECT_EQ(shared_log()->cpus_covered, BIT(HOST_CPUS) - 1);
	EXPECT_EQ(OK(read_counter(KEEL_COUNTER_CPU_STARTS)), HOST_CPUS);
}

TEST(allowed_firmware_calls_pass_unchanged)
{
	const uintptr_t functions[] = {0x80008000, 0x84000000, 0xc4000004, PSCI_SYSTEM_OFF,
				       0x84000009, 0xc4000053, 0xb2000007, 0xbf00ff01};

	boot();
	host.firmware_result = 0x20000;
	for (size_t i = 0; i < COUNT_OF(functions); i++) {
		EXPECT_EQ(OK(call_firmware(functions[i], 1, 2, 3)), 0x20000);
		for (size_t argument = 0; argument < FIRMWARE_ARGUMENTS; argument++)
			EXPECT_EQ(host.firmware_arguments[argument],
				  argument ? argument : functions[i]);
	}
	EXPECT_EQ(OK(read_counter(KEEL_COUNTER_FIRMWARE)), COUNT_OF(functions));
}

TEST(other_firmware_calls_are_refused)
{
	const uintptr_t functions[] = {
		0x84000001,	  /* the 32-bit CPU_SUSPEND, */
		0x84000003,	  /* CPU_ON */
		0x8400000e,	  /* and SYSTEM_SUSPEND would each start a CPU in the kernel, */
		0xc400000c,	  /* as would CPU_DEFAULT_SUSPEND, */
		CPU_ON | BIT(32), /* and numbers that firmware reads as CPU_ON */
		CPU_ON | BIT(16), /* or as CPU_ON with a hint */
		0xc4000005,	  /* MIGRATE */
		0xc2000000,	  /* a vendor's */
		0xc4000021,	  0x80000002, 0x32000005, UINTPTR_MAX,
	};

	boot();
	for (size_t i = 0; i < COUNT_OF(functions); i++) {
		struct reply reply = call_firmware(functions[i], HOST_HARDWARE_ID(1), ENTRY, 0);

		REFUSED(KEEL_UNKNOWN_FIRMWARE_CALL, reply);
		EXPECT_EQ(reply.value, -1);
	}
}

TEST(discovery_shows_only_what_is_allowed_and_logs_nothing)
{
	boot();
	EXPECT_EQ(OK(call_firmware(PSCI_FEATURES, 0xc4000012, 0, 0)), -1);
	EXPECT_EQ(OK(call_firmware(SMCCC_ARCH_FEATURES, 0x80000002, 0, 0)), -1);
	EXPECT_EQ(OK(call_firmware(0x8600ff01, 0, 0, 0)), -1);
	EXPECT_EQ(host.firmware_calls, 0);
	EXPECT_EQ(OK(call_firmware(PSCI_FEATURES, CPU_SUSPEND, 0, 0)), 0);
	host.firmware_result = 0x10004;
	EXPECT_EQ(OK(call_firmware(SMCCC_VERSION, 0, 0, 0)), 0x10001);
	host.firmware_result = UINTPTR_MAX;
	EXPECT_EQ(OK(call_firmware(SMCCC_VERSION, 0, 0, 0)), -1);
}

TEST(only_an_idle_state_may_name_no_entry_point)
{
	boot();
	REFUSED(KEEL_BAD_ENTRY_POINT, call_firmware(CPU_ON, HOST_HARDWARE_ID(1), 0, 0));
	REFUSED(KEEL_BAD_ENTRY_POINT, call_firmware(SYSTEM_SUSPEND, 0, 0, 0));
	OK(call_firmware(CPU_SUSPEND, 1, 0, 0));
	/* If the state loses the registers after all, the CPU still resumes in the text. */
	EXPECT_EQ(host.firmware_arguments[2], HOST_ENTRY_POINT);
	EXPECT_EQ(host.cpus[0].core.entry_point, TEXT_ADDRESS);
}
