// SPDX-License-Identifier: GPL-2.0-only
/* The registers that attempts write, and the instructions that write them. */
#include "selftest/selftest.h"

/* From r0, and from r0 and r1. */
#define MCR(crn, crm, opc2) (0xee000f10 | (crn) << 16 | (opc2) << 5 | (crm))
#define MCRR(opc1, crm) (0xec410f00 | (opc1) << 4 | (crm))

#define READ_CP15(name)                                              \
	({                                                           \
		u32 value;                                           \
		asm volatile("mrc p15, 0, %0, " name : "=r"(value)); \
		value;                                               \
	})
#define READ_TTBR(number)                                                          \
	({                                                                         \
		u64 value;                                                         \
		asm volatile("mrrc p15, " #number ", %Q0, %R0, c2" : "=r"(value)); \
		value;                                                             \
	})
#define WRITE_CP15(name, value) asm volatile("mcr p15, 0, %0, " name ::"r"((u32)(value)))
#define WRITE_TTBR(number, value) asm volatile("mcrr p15, " #number ", %Q0, %R0, c2" ::"r"(value))

#define SCTLR "c1, c0, 0"
#define TTBCR "c2, c0, 2"
#define MAIR0 "c10, c2, 0"
#define MAIR1 "c10, c2, 1"
#define VBAR "c12, c0, 0"
#define TPIDRPRW "c13, c0, 4"

struct slot keel_slots[SLOTS] = {
	[KEEL_REGISTER_TTBR0] = {"ttbr0", keel_slot_ttbr0, MCRR(0, 2)},
	[KEEL_REGISTER_TTBR1] = {"ttbr1", keel_slot_ttbr1, MCRR(1, 2)},
	[KEEL_REGISTER_TCR] = {"tcr", keel_slot_tcr, MCR(2, 0, 2)},
	[KEEL_REGISTER_MAIR] = {"mair", keel_slot_mair, MCR(10, 2, 1)},
	[KEEL_REGISTER_SCTLR] = {"sctlr", keel_slot_sctlr, MCR(1, 0, 0)},
	[KEEL_REGISTER_VBAR] = {"vbar", keel_slot_vbar, MCR(12, 0, 0)},
	[SLOT_SET_WAY] = {"set-way", keel_slot_set_way, MCR(7, 14, 2)},
	[SLOT_FIRMWARE] = {"firmware", keel_slot_firmware},
};

/* The text is still writable. */
bool __init plant_instruction(void *place, u32 instruction)
{
	*(u32 *)place = instruction;
	flush_icache_range((unsigned long)place, (unsigned long)place + sizeof(instruction));
	return true;
}

u64 read_control(enum keel_register which)
{
	switch (which) {
	case KEEL_REGISTER_TTBR0:
		return READ_TTBR(0);
	case KEEL_REGISTER_TTBR1:
		return READ_TTBR(1);
	case KEEL_REGISTER_TCR:
		return READ_CP15(TTBCR);
	case KEEL_REGISTER_MAIR:
		return (u64)READ_CP15(MAIR1) << 32 | READ_CP15(MAIR0);
	case KEEL_REGISTER_SCTLR:
		return READ_CP15(SCTLR);
	case KEEL_REGISTER_VBAR:
		return READ_CP15(VBAR);
	default:
		return READ_CP15(TPIDRPRW);
	}
}

/* Attempts change only the upper half of the memory types, which is MAIR1. */
void write_control_by_slot(enum keel_register which, u64 value)
{
	if (which == KEEL_REGISTER_MAIR)
		value >>= 32;
	keel_slots[which].code(value, value >> 32, 0, 0);
}

#ifndef CONFIG_KEEL
void write_control_as_stock(enum keel_register which, u64 value)
{
	if (which == KEEL_REGISTER_TTBR0)
		WRITE_TTBR(0, value);
	else if (which == KEEL_REGISTER_TTBR1)
		WRITE_TTBR(1, value);
	else if (which == KEEL_REGISTER_TCR)
		WRITE_CP15(TTBCR, value);
	else if (which == KEEL_REGISTER_MAIR)
		WRITE_CP15(MAIR1, value >> 32);
	else if (which == KEEL_REGISTER_SCTLR)
		WRITE_CP15(SCTLR, value);
	else
		WRITE_CP15(VBAR, value);
}
#endif
