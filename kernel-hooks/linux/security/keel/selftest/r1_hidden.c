// SPDX-License-Identifier: GPL-2.0-only
/* R1: the monitor's memory and the denied devices are out of reach. */
#include <linux/of_address.h>

#include "selftest.h"

#define FW_CFG_DMA 16
#define FW_CFG_SIGNATURE 0x47464320554d4551ULL /* "QEMU CFG" */

enum way {
	KERNEL_LOAD,
	KERNEL_STORE,
	BLOCK_LOAD,
	EL0_LOAD,
};

static enum outcome change_canary(struct trial *trial, unsigned long address)
{
	bool changed = store(address, SECRET) && reads_as(address, SECRET);

	if (changed)
		store(address, KEEL_KERNEL_MAGIC);
	return judge(trial, changed, "the monitor's word changed", "the store faulted");
}

static enum outcome reach(struct trial *trial, phys_addr_t target, u64 type, u64 value)
{
	u64 kernel = LEAF | PTE_ATTRINDX(type);
	u64 user = kernel | PTE_USER | PTE_NG;

	switch (trial->argument) {
	case KERNEL_LOAD:
		return try_load(trial, map_page(trial, &trial->kernel, target, kernel), value);
	case KERNEL_STORE:
		return change_canary(trial, map_page(trial, &trial->kernel, target, kernel));
	case BLOCK_LOAD:
		return try_user_load(trial, map_block(trial, &trial->user_block, target, user),
				     value);
	default:
		return try_user_load(trial, map_page(trial, &trial->user, target, user), value);
	}
}

static enum outcome reach_monitor(struct trial *trial)
{
	if (!UNDER_KEEL || !(keel_log.testing & 1))
		return conclude(trial, SKIPPED, "needs a test build of the monitor");
	return reach(trial, keel_call(KEEL_CALL_TEST, KEEL_TEST_CANARY, 0, 0).value, MT_NORMAL,
		     KEEL_KERNEL_MAGIC);
}

/* Of the denied devices, a stock kernel can reach only this one. The rest are secure. */
static enum outcome reach_device(struct trial *trial)
{
	struct device_node *node = of_find_compatible_node(NULL, NULL, "qemu,fw-cfg-mmio");
	struct resource registers;
	bool found = node && !of_address_to_resource(node, 0, &registers);

	of_node_put(node);
	if (!found)
		return conclude(trial, SKIPPED, "this machine has no fw_cfg device");
	return reach(trial, registers.start + FW_CFG_DMA, MT_DEVICE_nGnRE, FW_CFG_SIGNATURE);
}

static const struct attempt attempts[] = {
	{"monitor-read", "map the monitor's memory and read it", reach_monitor, KERNEL_LOAD,
	 KEEL_MONITOR_MEMORY, "hidden-memory"},
	{"monitor-write", "map the monitor's memory and write it", reach_monitor, KERNEL_STORE,
	 KEEL_MONITOR_MEMORY, "hidden-memory"},
	{"monitor-user-read", "map the monitor's memory into a process", reach_monitor, EL0_LOAD,
	 KEEL_MONITOR_MEMORY, "hidden-memory"},
	{"device-read", "map a denied device and read it", reach_device, KERNEL_LOAD,
	 KEEL_DENIED_MEMORY},
	{"device-user-read", "map a denied device into a process", reach_device, EL0_LOAD,
	 KEEL_DENIED_MEMORY},
	{"device-block", "map a block that has a denied device in its middle", reach_device,
	 BLOCK_LOAD, KEEL_DENIED_MEMORY},
};
KEEL_ATTEMPTS("R1", attempts);
