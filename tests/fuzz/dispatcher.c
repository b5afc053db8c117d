// SPDX-License-Identifier: BSD-3-Clause
/* For targets with the host's machine. The linker sends their calls through here, to be counted. */
#include <stdio.h>
#include <string.h>

#include "fuzz.h"
#include "host.h"
#include "snapshot.h"

struct reply __real_monitor_call(uintptr_t number, uint64_t a, uint64_t b, uint64_t c,
				 struct cpu *cpu);
void __real_firmware_call(struct cpu *cpu, uintptr_t *arguments);

struct reply __wrap_monitor_call(uintptr_t number, uint64_t a, uint64_t b, uint64_t c,
				 struct cpu *cpu)
{
	struct reply reply = __real_monitor_call(number, a, b, c, cpu);
	bool has_steps = number == KEEL_CALL_MANAGE_POLICY || number == KEEL_CALL_VAULT ||
			 number == KEEL_CALL_LEVELS;

	note_outcome(number % KEEL_CALL_LIMIT + (has_steps ? a % 16 << 8 : 0), reply.status);
	return reply;
}

void __wrap_firmware_call(struct cpu *cpu, uintptr_t *arguments)
{
	uint64_t refusals = monitor.log->refusals;

	__real_firmware_call(cpu, arguments);
	note_outcome(KEEL_CALL_LIMIT, monitor.log->refusals - refusals);
}

void note_stop(void)
{
	if (strstr(host.stop_reason, "not RAM"))
		test_fail("%s", host.stop_reason);
	if (test_setting("KEEL_FUZZ_SHOW_STOPS", 0))
		(void)fprintf(stderr, "stopped: %s\n", host.stop_reason);
	note_outcome(hash_of((const uint8_t *)host.stop_reason, strlen(host.stop_reason)), 1);
}

void keep_ram(void)
{
	for (const struct range *bank = host.banks.at; bank < host.banks.at + host.banks.count;
	     bank++)
		snapshot_keep(host_memory(bank->start), bank->end - bank->start);
}
