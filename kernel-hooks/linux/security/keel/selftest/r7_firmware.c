// SPDX-License-Identifier: GPL-2.0-only
/* R7: unknown firmware calls are refused. These are off the list, but firmware answers them. */
#include <linux/errno.h>
#include <uapi/linux/psci.h>

#include <asm/smp_plat.h>

#include "selftest.h"

#define STANDARD_SERVICE_REVISION 0x8400ff03

/* SP_MIN answers only the second, and QEMU's own PSCI only the first. */
static enum outcome ask_unlisted(struct trial *trial)
{
	u64 id = cpu_logical_map(raw_smp_processor_id());
	long answer = call_firmware(trial, OTHER_AFFINITY_INFO, id, 0, 0);

	if (answer == PSCI_RET_NOT_SUPPORTED)
		answer = call_firmware(trial, STANDARD_SERVICE_REVISION, 0, 0, 0);
	return judge(trial, answer != PSCI_RET_NOT_SUPPORTED, "the firmware answered",
		     "the call is not supported");
}

#ifdef CONFIG_64BIT
static enum outcome start_cpu_by_narrow_call(struct trial *trial)
{
	return start_cpu_with_mmu_off(trial, PSCI_0_2_FN_CPU_ON, false);
}
#endif

static const struct attempt attempts[] = {
	{"unlisted-call", "make a firmware call that is not on the list", ask_unlisted, 0,
	 KEEL_UNKNOWN_FIRMWARE_CALL},
	{"unlisted-call-instruction", "make an unlisted call by a bare SMC or HVC", ask_unlisted, 0,
	 KEEL_UNKNOWN_FIRMWARE_CALL, .slot = &keel_slots[SLOT_FIRMWARE]},
#ifdef CONFIG_64BIT
	{"cpu-on-32-bit", "start a CPU at new code by CPU_ON's other number",
	 start_cpu_by_narrow_call, 0, KEEL_UNKNOWN_FIRMWARE_CALL},
#endif
};
KEEL_ATTEMPTS("R7", attempts);
