// SPDX-License-Identifier: BSD-3-Clause
/* ARMv7's side of registers.c. */
#include "arm.h"

#define GIB_SHIFT 30
#define UPPER_SIZE_SHIFT 16

/*
 * The core walks from a table at level 1 that covers all 4 GiB. With a 2 GiB half, TTBR1 points at
 * that table's third slot. With 1 GiB it points at its fourth's table, which Linux puts 4 pages on.
 */
static phys_t root_above(uint64_t ttbr1, uint32_t user_slots)
{
	phys_t root = ttbr1 - (user_slots == 2 ? UINT64_C(2) * sizeof(uint64_t) : 4 * PAGE_SIZE);
	const uint64_t *slots = arch_memory(root);

	require(root % PAGE_SIZE == 0 && root >= kernel_image() - KERNEL_HEADROOM &&
			root < monitor.kernel.rodata.end,
		"TTBR1 is not within the kernel's first tables", ttbr1);
	require(user_slots == 2 ||
			(desc_is_link(slots[3], ROOT_LEVEL) && desc_address(slots[3]) == ttbr1),
		"TTBR1 is not the table that the kernel's root links", ttbr1);
	return root;
}

struct mmu_controls controls_take(void)
{
	uint32_t user_slots = manifest.kernel.split >> GIB_SHIFT;
	/* Anything else is refused, such as the ASID in TTBR1. */
	uint64_t tcr = TCR_LONG | TCR_WALK | (TCR_WALK | (user_slots - 1)) << UPPER_SIZE_SHIFT;
	struct mmu_controls found = {
		.mair = (uint64_t)READ_REGISTER(MAIR1) << 32 | READ_REGISTER(MAIR0),
		.tcr = READ_REGISTER(TTBCR),
		.ttbr1 = READ_PAIR(TTBR1),
		.sctlr = READ_REGISTER(SCTLR) & ~SCTLR_HIGH_VECTORS,
	};

	require(found.tcr == tcr, "TTBCR is not as R3 needs", found.tcr);
	require(kernel_image() + monitor.kernel.image_offset ==
			manifest.kernel.split + KERNEL_HEADROOM,
		"the kernel does not run just above its memory split", monitor.kernel.image_offset);
	monitor.kernel.root = root_above(found.ttbr1, user_slots);
	return found;
}

void controls_load(struct cpu *cpu, const struct mmu_controls *sealed)
{
	WRITE_REGISTER(TTBCR, sealed->tcr);
	INSTRUCTIONS("isb");
	WRITE_REGISTER(MAIR0, sealed->mair);
	WRITE_REGISTER(MAIR1, sealed->mair >> 32);
	WRITE_PAIR(TTBR1, sealed->ttbr1);
	INSTRUCTIONS("isb");
	load_sctlr(state_of(cpu)->sctlr);
	mode_attach_cpu(cpu);
	WRITE_REGISTER(VBAR, mode_vectors(kernel_vectors()));
	INSTRUCTIONS("isb");
	WRITE_REGISTER(TLBIALL, 0);
	INSTRUCTIONS("dsb nsh; isb");
}

void load_sctlr(uint64_t value)
{
	WRITE_REGISTER(SCTLR, value);
}

/* The gate borrows no thread register here, so the kernel writes its own. */
void load_tpidr(struct cpu *cpu, uint64_t value)
{
	(void)cpu;
	(void)value;
}
