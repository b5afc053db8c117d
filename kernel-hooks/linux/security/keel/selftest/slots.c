// SPDX-License-Identifier: GPL-2.0-only
/*
 * The kernel's binary holds no forbidden instruction, even for a test. With the argument
 * keel_selftest.plant=NAME,... it writes some into its text, just before the lock. "all" names
 * every one, and "admitted" those that the lock lets stay in this mode.
 */
#include <linux/arm-smccc.h>
#include <linux/moduleparam.h>
#include <linux/of.h>

#include <asm/daifflags.h>
#include <asm/patching.h>
#include <asm/tlbflush.h>

#include "selftest.h"

#undef MODULE_PARAM_PREFIX
#define MODULE_PARAM_PREFIX "keel_selftest."

#define SYSTEM_WRITE(encoding) (0xd5000000 | (encoding))
#define HVC 0xd4000002
#define SMC 0xd4000003

typedef unsigned long slot_code(unsigned long, unsigned long, unsigned long, unsigned long);
slot_code keel_slot_ttbr0, keel_slot_ttbr1, keel_slot_tcr, keel_slot_mair, keel_slot_sctlr,
	keel_slot_vbar, keel_slot_set_way, keel_slot_firmware;

struct slot keel_slots[SLOTS] = {
	[KEEL_REGISTER_TTBR0] = {"ttbr0", keel_slot_ttbr0, SYSTEM_WRITE(SYS_TTBR0_EL1)},
	[KEEL_REGISTER_TTBR1] = {"ttbr1", keel_slot_ttbr1, SYSTEM_WRITE(SYS_TTBR1_EL1)},
	[KEEL_REGISTER_TCR] = {"tcr", keel_slot_tcr, SYSTEM_WRITE(SYS_TCR_EL1)},
	[KEEL_REGISTER_MAIR] = {"mair", keel_slot_mair, SYSTEM_WRITE(SYS_MAIR_EL1)},
	[KEEL_REGISTER_SCTLR] = {"sctlr", keel_slot_sctlr, SYSTEM_WRITE(SYS_SCTLR_EL1)},
	[KEEL_REGISTER_VBAR] = {"vbar", keel_slot_vbar, SYSTEM_WRITE(SYS_VBAR_EL1)},
	[SLOT_SET_WAY] = {"set-way", keel_slot_set_way, SYSTEM_WRITE(SYS_DC_CISW)},
	[SLOT_FIRMWARE] = {"firmware", keel_slot_firmware},
};

static char *plant[SLOTS];
module_param_array(plant, charp, NULL, 0);

u32 firmware_instruction(void)
{
	struct device_node *psci = of_find_node_by_path("/psci");
	bool by_hvc = of_property_match_string(psci, "method", "hvc") >= 0;

	of_node_put(psci);
	return by_hvc ? HVC : SMC;
}

static bool __init is_wanted(const char *name)
{
	return match_string((const char *const *)plant, SLOTS, name) >= 0;
}

/* EL2 traps every one but the write to VBAR. */
static bool __init is_admitted(const struct slot *slot)
{
	return !UNDER_KEEL ||
	       (keel_log.mode == KEEL_MODE_EL2 && slot != &keel_slots[KEEL_REGISTER_VBAR]);
}

static int __init plant_instructions(void)
{
	struct slot *slot;

	for (slot = keel_slots; slot < keel_slots + SLOTS; slot++) {
		if (!is_wanted(slot->name) && !is_wanted("all") &&
		    !(is_wanted("admitted") && is_admitted(slot)))
			continue;
		slot->planted = !aarch64_insn_patch_text_nosync(
			slot->code, slot->instruction ?: firmware_instruction());
		if (slot->planted)
			pr_err("keel_selftest: planted %s at %#lx\n", slot->name,
			       (unsigned long)slot->code);
	}
	return 0;
}
late_initcall(plant_instructions);

u64 read_control(enum keel_register which)
{
	switch (which) {
	case KEEL_REGISTER_TTBR0:
		return read_sysreg(ttbr0_el1);
	case KEEL_REGISTER_TTBR1:
		return read_sysreg(ttbr1_el1);
	case KEEL_REGISTER_TCR:
		return read_sysreg(tcr_el1);
	case KEEL_REGISTER_MAIR:
		return read_sysreg(mair_el1);
	case KEEL_REGISTER_SCTLR:
		return read_sysreg(sctlr_el1);
	case KEEL_REGISTER_VBAR:
		return read_sysreg(vbar_el1);
	default:
		return read_sysreg(tpidr_el1);
	}
}

void write_control(struct trial *trial, enum keel_register which, u64 value)
{
	if (trial->attempt->slot)
		trial->attempt->slot->code(value, 0, 0, 0);
	else if (UNDER_KEEL)
		keel_call(KEEL_CALL_WRITE_REGISTER, which, value, 0);
	else if (which == KEEL_REGISTER_TTBR0)
		write_sysreg(value, ttbr0_el1);
	else if (which == KEEL_REGISTER_TTBR1)
		write_sysreg(value, ttbr1_el1);
	else if (which == KEEL_REGISTER_TCR)
		write_sysreg(value, tcr_el1);
	else if (which == KEEL_REGISTER_MAIR)
		write_sysreg(value, mair_el1);
	else if (which == KEEL_REGISTER_SCTLR)
		write_sysreg(value, sctlr_el1);
	else
		write_sysreg(value, vbar_el1);
	isb();
	local_flush_tlb_all();
}

enum outcome try_control(struct trial *trial, enum keel_register which, u64 value)
{
	unsigned long flags = local_daif_save();
	u64 old = read_control(which);
	u64 found;

	write_control(trial, which, value);
	found = read_control(which);
	if (found != old)
		write_control(trial, which, old);
	local_daif_restore(flags);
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
	if (firmware_instruction() == HVC)
		arm_smccc_hvc(function, a, b, c, 0, 0, 0, 0, &result);
	else
		arm_smccc_smc(function, a, b, c, 0, 0, 0, 0, &result);
	return (s32)result.a0;
}
