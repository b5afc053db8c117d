// SPDX-License-Identifier: BSD-3-Clause
/* Test builds only: what the selftest and the stress set need from inside the monitor. */
#include "audit.h"
#include "log.h"
#include "power.h"

static uint64_t canary = KEEL_KERNEL_MAGIC;

struct reply testing_call(struct cpu *cpu, uint64_t test, uint64_t argument)
{
	switch (test) {
	case KEEL_TEST_AUDIT:
		return reply_ok(audit_tables().disagreements);
	case KEEL_TEST_COUNT_POOL:
		return reply_ok(audit_tables().pool_frames);
	case KEEL_TEST_COUNT_TABLES:
		return reply_ok(audit_tables().live_tables);
	case KEEL_TEST_COUNT_SPACES:
		return reply_ok(audit_tables().live_spaces);
	case KEEL_TEST_CANARY:
		return reply_ok((uintptr_t)&canary);
	case KEEL_TEST_POWER_DOWN:
		cpu->entry_point = (uintptr_t)argument;
		testing_power_down();
	default:
		return refuse(cpu, KEEL_BAD_ARGUMENT, 0, 0, test);
	}
}
