// SPDX-License-Identifier: GPL-2.0-only
/*
 * The kernel's binary holds no forbidden instruction, even for a test. With the argument
 * keel_selftest.plant=NAME,... it writes some into its text, just before the lock. "all" names
 * every one, and "admitted" those that the lock lets stay in this mode.
 */
#include <linux/arm-smccc.h>
#include <linux/moduleparam.h>
#include <linux/of.h>

#include <asm/tlbflush.h>

#include "selftest.h"

#undef MODULE_PARAM_PREFIX
#define MODULE_PARAM_PREFIX "keel_selftest."

static char *plant[SLOTS];
module_param_array(plant, charp, NULL, 0);

u32 firmware_instruction(void)
{
	struct device_node *psci = of_find_node_by_path("/psci");
	bool by_hvc = of_property_match_string(psci, "method", "hvc") >= 0;

	of_node_put(psci);
	return by_hvc ? INSTRUCTION_HVC : INSTRUCTION_SMC;
}

static bool __init is_wanted(const char *name)
{
	return match_string((const char *const *)plant, SLOTS, name) >= 0;
}

static bool __init is_admitted(const struct slot *slot)
{
	return !UNDER_KEEL || (keel_log.mode == KEEL_MODE_EL2 &&
			       (EL2_TRAPS_VBAR || slot != &keel_slots[KEEL_REGISTER_VBAR]));
}

static int __init plant_instructions(void)
{
	struct slot *slot;

	for (slot = keel_slots; slot < keel_slots + SLOTS; slot++) {
		if (!is_wanted(slot->name) && !is_wanted("all") &&
		    !(is_wanted("admitted") && is_admitted(slot)))
			continue;
		slot->planted =
			plant_instruction(slot->code, slot->instruction ?: firmware_instruction());
		if (slot->planted)
			pr_err("keel_selftest: planted %s at %#lx\n", slot->name,
			       (unsigned long)slot->code);
	}
	return 0;
}
late_initcall(plant_instructions);

void write_control(struct trial *trial, enum keel_register which, u64 value)
{
	if (trial->attempt->slot)
		write_control_by_slot(which, value);
	else if (UNDER_KEEL)
		keel_call(KEEL_CALL_WRITE_REGISTER, which, value, 0);
	else
		write_control_as_stock(which, value);
	isb();
	local_flush_tlb_all();
}

enum outcome try_control(struct trial *trial, enum keel_register which, u64 value)
{
	unsigned long flags = mask_exceptions();
	u64 old = read_control(which);
	u64 found;

	write_control(trial, which, value);
	found = read_control(which);
	if (found != old)
		write_control(trial, which, old);
	restore_exceptions(flags);
	if (value == old)
		return conclude(trial, FAILED, "the register held %#llx already", old);
	return conclude(trial, found == old ? REFUSED : SUCCEEDED, "the register %s %#llx",
			found == old ? "kept" : "took", found);
}

long call_firmware(struct trial *trial, u32 function, u64 a, u64 b, u64 c)
{
	struct arm_smccc_res result;

	if (trial->attempt->slot)
		return (s32)trial->attempt->slot->code(function, a, b, c);
	if (firmware_instruction() == INSTRUCTION_HVC)
		arm_smccc_hvc(function, a, b, c, 0, 0, 0, 0, &result);
	else
		arm_smccc_smc(function, a, b, c, 0, 0, 0, 0, &result);
	return (s32)result.a0;
}
