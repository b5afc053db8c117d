// SPDX-License-Identifier: GPL-2.0-only
/* The registers that attempts write, and the instructions that write them. */
#include <asm/patching.h>

#include "selftest/selftest.h"

#define SYSTEM_WRITE(encoding) (0xd5000000 | (encoding))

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

bool __init plant_instruction(void *place, u32 instruction)
{
	return !aarch64_insn_patch_text_nosync(place, instruction);
}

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

void write_control_by_slot(enum keel_register which, u64 value)
{
	keel_slots[which].code(value, 0, 0, 0);
}

void write_control_as_stock(enum keel_register which, u64 value)
{
	if (which == KEEL_REGISTER_TTBR0)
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
}
