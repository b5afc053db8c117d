// SPDX-License-Identifier: BSD-3-Clause
/* arm64's side of registers.c. */
#include "arm.h"

/* Anything else is refused: hardware table updates, the ASID in TTBR1, other granules. */
#define TCR_REQUIRED (TCR_HALF | TCR_HALF << 16 | TCR_UPPER_4K | TCR_ASID_16)
#define TCR_OPTIONAL (UINT64_C(7) << TCR_SIZE_SHIFT | BIT(37) /* TBI0 */ | BIT(54) /* NFD1 */)

struct mmu_controls controls_take(void)
{
	struct mmu_controls found = {
		.mair = READ_REGISTER(mair_el1),
		.tcr = READ_REGISTER(tcr_el1),
		.ttbr1 = READ_REGISTER(ttbr1_el1),
		.sctlr = READ_REGISTER(sctlr_el1),
	};

	require((found.tcr & ~TCR_OPTIONAL) == TCR_REQUIRED, "TCR is not as R3 needs", found.tcr);
	require(found.ttbr1 % PAGE_SIZE == 0 && range_holds(monitor.kernel.rodata, found.ttbr1),
		"TTBR1 is not a root in the kernel's read-only data", found.ttbr1);
	require(READ_REGISTER(vbar_el1) == kernel_vectors(), "VBAR is not the kernel's vectors",
		READ_REGISTER(vbar_el1));
	monitor.kernel.root = found.ttbr1;
	mode_note_tpidr(monitor.cpus[0], READ_REGISTER(tpidr_el1)); /* no other has started */
	return found;
}

void controls_load(struct cpu *cpu, const struct mmu_controls *sealed)
{
	WRITE_REGISTER(mair_el1, sealed->mair);
	WRITE_REGISTER(tcr_el1, sealed->tcr);
	WRITE_REGISTER(ttbr1_el1, sealed->ttbr1);
	INSTRUCTIONS("isb");
	load_sctlr(state_of(cpu)->sctlr);
	mode_attach_cpu(cpu);
	WRITE_REGISTER(vbar_el1, mode_vectors(kernel_vectors()));
	INSTRUCTIONS("isb; tlbi vmalle1; dsb nsh; isb");
}

void load_sctlr(uint64_t value)
{
	WRITE_REGISTER(sctlr_el1, value);
}

void load_tpidr(struct cpu *cpu, uint64_t value)
{
	WRITE_REGISTER(tpidr_el1, value);
	mode_note_tpidr(cpu, value);
}
