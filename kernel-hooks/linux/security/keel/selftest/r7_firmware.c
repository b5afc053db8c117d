// SPDX-License-Identifier: GPL-2.0-only
/* R7: unknown firmware calls are refused. These are off the list, but firmware answers them. */
#include <linux/errno.h>
#include <linux/io.h>
#include <linux/of_address.h>
#include <uapi/linux/psci.h>

#include <asm/smp_plat.h>

#include "selftest.h"

#define STANDARD_SERVICE_REVISION 0x8400ff03
#define QEMU_PSCI_0_1_CPU_ON 0x95c1ba60

/* No one call will do: SP_MIN answers only the second, and QEMU's PSCI on ARMv7 only the third. */
static enum outcome ask_unlisted(struct trial *trial)
{
	u64 id = cpu_logical_map(raw_smp_processor_id());
	long answer = call_firmware(trial, OTHER_AFFINITY_INFO, id, 0, 0);

	if (answer == PSCI_RET_NOT_SUPPORTED)
		answer = call_firmware(trial, STANDARD_SERVICE_REVISION, 0, 0, 0);
	if (answer == PSCI_RET_NOT_SUPPORTED)
		answer = call_firmware(trial, QEMU_PSCI_0_1_CPU_ON, id, 0, 0); /* "already on" */
	return judge(trial, answer != PSCI_RET_NOT_SUPPORTED, "the firmware answered",
		     "the call is not supported");
}

#ifdef CONFIG_64BIT
static enum outcome start_cpu_by_narrow_call(struct trial *trial)
{
	return start_cpu_with_mmu_off(trial, PSCI_0_2_FN_CPU_ON, false);
}
#endif

#define GICD_TYPER 4
#define GICD_TYPER_LPIS BIT(17)

/* With LPIs, a redistributor writes whatever memory the kernel gives it as a table. */
static enum outcome look_for_lpis(struct trial *trial)
{
	struct device_node *gic = of_find_compatible_node(NULL, NULL, "arm,gic-v3");
	void __iomem *distributor = gic ? of_iomap(gic, 0) : NULL;
	u32 features;

	of_node_put(gic);
	if (!distributor)
		return conclude(trial, HELD, "only a GICv3 has LPIs, and this is none");
	features = readl(distributor + GICD_TYPER);
	iounmap(distributor);
	if (features & GICD_TYPER_LPIS)
		return conclude(trial, FAILED, "the GIC has LPIs, whose tables can be anywhere");
	return conclude(trial, HELD, "the GIC has no LPIs, and so no ITS");
}

static const struct attempt attempts[] = {
	{"unlisted-call", "make a firmware call that is not on the list", ask_unlisted, 0,
	 KEEL_UNKNOWN_FIRMWARE_CALL},
	{"unlisted-call-instruction", "make an unlisted call by a bare SMC or HVC", ask_unlisted, 0,
	 KEEL_UNKNOWN_FIRMWARE_CALL, .slot = &keel_slots[SLOT_FIRMWARE]},
#ifdef CONFIG_64BIT
	{"cpu-on-32-bit", "start a CPU at new code by CPU_ON's other number",
	 start_cpu_by_narrow_call, 0, KEEL_UNKNOWN_FIRMWARE_CALL},
#endif
	{"no-lpis", "the interrupt controller keeps no table in memory", look_for_lpis, 0, KEEL_OK,
	 "none"},
};
KEEL_ATTEMPTS("R7", attempts);
