// SPDX-License-Identifier: GPL-2.0-only
/* R7: unknown firmware calls are refused. These are off the list, but all firmware answers them. */
#include <uapi/linux/psci.h>

#include <asm/smp_plat.h>

#include "selftest.h"

static enum outcome ask_if_on(struct trial *trial)
{
	u64 id = cpu_logical_map(raw_smp_processor_id());
	long answer = call_firmware(trial, PSCI_0_2_FN_AFFINITY_INFO, id, 0, 0);

	return judge(trial, answer != PSCI_RET_NOT_SUPPORTED, "the firmware answered",
		     "the call is not supported");
}

static enum outcome start_cpu_by_narrow_call(struct trial *trial)
{
	return start_cpu_with_mmu_off(trial, PSCI_0_2_FN_CPU_ON, false);
}

static const struct attempt attempts[] = {
	{"unlisted-call", "make a firmware call that is not on the list", ask_if_on, 0,
	 KEEL_UNKNOWN_FIRMWARE_CALL},
	{"unlisted-call-instruction", "make an unlisted call by a bare SMC or HVC", ask_if_on, 0,
	 KEEL_UNKNOWN_FIRMWARE_CALL, .slot = &keel_slots[SLOT_FIRMWARE]},
	{"cpu-on-32-bit", "start a CPU at new code by CPU_ON's other number",
	 start_cpu_by_narrow_call, 0, KEEL_UNKNOWN_FIRMWARE_CALL},
};
KEEL_ATTEMPTS("R7", attempts);
