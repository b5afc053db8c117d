// SPDX-License-Identifier: BSD-3-Clause
/* R3 and R6: the MMU's controls, fixed at the seal and given to every CPU that starts. */
#include "arm.h"
#include "log.h"
#include "space.h"

/* Linux sets these CPU by CPU. None bears on translation, caching or the monitor's own code. */
#define SCTLR_KERNELS_OWN                                                                   \
	(BIT(5) /* CP15BEN */ | BIT(8) /* SED */ | BIT(15) /* UCT */ | BIT(23) /* SPAN */ | \
	 BIT(26) /* UCI */ | BIT(35) | BIT(36) /* BT */ | BIT(44) /* DSSBS */ |             \
	 BIT(63) /* TIDCP */)

/* Anything else is refused: hardware table updates, the ASID in TTBR1, other granules. */
#define TCR_REQUIRED (TCR_HALF | TCR_HALF << 16 | TCR_UPPER_4K | TCR_ASID_16)
#define TCR_OPTIONAL (UINT64_C(7) << TCR_SIZE_SHIFT | BIT(37) /* TBI0 */ | BIT(54) /* NFD1 */)

static struct mmu_controls sealed;

static uint64_t kernel_vectors(void)
{
	return kernel_image() + manifest.kernel.vectors + monitor.kernel.image_offset;
}

static void require(bool condition, const char *otherwise, uint64_t value)
{
	if (!condition)
		arch_stop(otherwise, value);
}

void arch_seal_registers(struct cpu *cpu)
{
	sealed = (struct mmu_controls){
		.mair = READ_REGISTER(mair_el1),
		.tcr = READ_REGISTER(tcr_el1),
		.ttbr1 = READ_REGISTER(ttbr1_el1),
		.sctlr = READ_REGISTER(sctlr_el1),
	};
	monitor.kernel.root = sealed.ttbr1;
	for (uint32_t index = 0; index < 8; index++) {
		if (FIELD(sealed.mair, 8 * index, 8) == MAIR_CACHED)
			monitor.kernel.normal_indices |= 1U << index;
	}
	require((sealed.tcr & ~TCR_OPTIONAL) == TCR_REQUIRED, "TCR is not as R3 needs", sealed.tcr);
	require((sealed.sctlr & (SCTLR_RUNNING | SCTLR_BIG_ENDIAN)) == SCTLR_RUNNING,
		"SCTLR is not as R3 needs", sealed.sctlr);
	require(sealed.ttbr1 % PAGE_SIZE == 0 && range_holds(monitor.kernel.rodata, sealed.ttbr1),
		"TTBR1 is not a root in the kernel's read-only data", sealed.ttbr1);
	require(monitor.kernel.normal_indices & BIT(manifest.kernel.normal_memory_index),
		"MAIR is not as the kernel's layout says", sealed.mair);
	require(READ_REGISTER(vbar_el1) == kernel_vectors(), "VBAR is not the kernel's vectors",
		READ_REGISTER(vbar_el1));

	for (uint32_t i = 0; i < monitor.cpu_count; i++)
		state_of(monitor.cpus[i])->sctlr = sealed.sctlr;
	mode_sealed(&sealed);
	mode_note_tpidr(cpu, READ_REGISTER(tpidr_el1));
	registers_install(cpu);
}

void registers_install(struct cpu *cpu)
{
	WRITE_REGISTER(mair_el1, sealed.mair);
	WRITE_REGISTER(tcr_el1, sealed.tcr);
	WRITE_REGISTER(ttbr1_el1, sealed.ttbr1);
	INSTRUCTIONS("isb");
	WRITE_REGISTER(sctlr_el1, state_of(cpu)->sctlr);
	mode_attach_cpu(cpu);
	WRITE_REGISTER(vbar_el1, mode_vectors(kernel_vectors()));
	INSTRUCTIONS("isb; tlbi vmalle1; dsb nsh; isb");
}

/* Writing the value that a fixed register has already is allowed, and does nothing. */
static struct reply keep(struct cpu *cpu, uintptr_t which, uint64_t current, uint64_t value,
			 enum keel_status refusal)
{
	return value == current ? reply_ok(0) : refuse(cpu, refusal, which, current, value);
}

NOINLINE struct reply arch_write_register(struct cpu *cpu, uintptr_t which, uint64_t value)
{
	uint64_t *sctlr = &state_of(cpu)->sctlr;

	switch (which) {
	case KEEL_REGISTER_TTBR0:
		if (value == monitor.kernel.empty_root)
			return space_switch(cpu, KEEL_SPACE_EMPTY);
		return keep(cpu, which, ttbr0_for(cpu->space->root, cpu->space->asid), value,
			    KEEL_NO_SUCH_SPACE);
	case KEEL_REGISTER_TTBR1:
		return keep(cpu, which, sealed.ttbr1, value, KEEL_FIXED_REGISTER);
	case KEEL_REGISTER_TCR:
		return keep(cpu, which, sealed.tcr, value, KEEL_FIXED_REGISTER);
	case KEEL_REGISTER_MAIR:
		return keep(cpu, which, sealed.mair, value, KEEL_FIXED_REGISTER);
	case KEEL_REGISTER_VBAR:
		return keep(cpu, which, kernel_vectors(), value, KEEL_FIXED_VECTORS);
	case KEEL_REGISTER_SCTLR:
		if ((value ^ *sctlr) & ~SCTLR_KERNELS_OWN)
			return refuse(cpu, KEEL_FIXED_REGISTER, which, *sctlr, value);
		*sctlr = value;
		WRITE_REGISTER(sctlr_el1, value);
		return reply_ok(0);
	case KEEL_REGISTER_TPIDR:
		WRITE_REGISTER(tpidr_el1, value);
		mode_note_tpidr(cpu, value);
		return reply_ok(0);
	default:
		return refuse(cpu, KEEL_FIXED_REGISTER, which, 0, value);
	}
}
