// SPDX-License-Identifier: BSD-3-Clause
/* The el2 mode: traps guard the MMU's controls, and stage 2 hides the monitor a second time. */
#include "arm.h"
#include "map.h"
#include "scan.h"

#define HCR_STAGE2 BIT(0)
#define HCR_TRAP_SMC BIT(19)
#define HCR_TRAP_IMPLEMENTATION BIT(20)
#define HCR_TRAP_ACTLR BIT(21)
#define HCR_TRAP_SET_WAY BIT(22)
#define HCR_TRAP_MMU_WRITES BIT(26)
#define HCR_AARCH64 BIT(31)
#define HCR_ALWAYS                                                                            \
	(HCR_AARCH64 | HCR_STAGE2 | HCR_TRAP_SMC | HCR_TRAP_IMPLEMENTATION | HCR_TRAP_ACTLR | \
	 HCR_TRAP_SET_WAY)
#define HCR_SEALED HCR_TRAP_MMU_WRITES

#define STAGE2_SIZE_CODE UINT64_C(2)
#define STAGE2_VTCR (BIT(31) | STAGE2_SIZE_CODE << 16 | TCR_WALK | BIT(6) | (64 - STAGE2_BITS))

const uint32_t mode_number = KEEL_MODE_EL2;
const uint32_t mode_forbidden = FORBIDDEN_AT_EL2;
const uint64_t mode_page_bits = DESC_USER; /* at EL2 this bit is reserved as one */
const uint64_t mode_no_exec = DESC_USER_NO_EXEC;

static phys_t stage2_root;

void mode_check_cpu(void)
{
	if (READ_REGISTER(CurrentEL) != CURRENT_EL2)
		arch_stop("this image needs EL2, and the board entered it at EL1: build it for el1",
			  READ_REGISTER(mpidr_el1) & MPIDR_AFFINITY);
	if (physical_size_code() < STAGE2_SIZE_CODE)
		arch_stop("stage 2 needs 40 bits of physical address", physical_size_code());
	check_asid_size();
}

void mode_set_controls(uint64_t mair, phys_t root)
{
	own_controls = (struct mmu_controls){
		.mair = mair,
		.tcr = BIT(31) | BIT(23) | physical_size_code() << 16 | TCR_HALF,
		.ttbr0 = root,
		.sctlr = SCTLR_EL2_RES1 | SCTLR_RUNNING | SCTLR_STACK_CHECK | SCTLR_WRITE_NO_EXEC,
	};
}

void mode_init(const struct memory_map *map)
{
	stage2_root = map_stage2(map);
}

void mode_sealed(const struct mmu_controls *kernel)
{
	(void)kernel; /* EL2 has controls of its own */
}

uint64_t mode_vectors(uint64_t kernel_vectors)
{
	return kernel_vectors;
}

void mode_attach_cpu(struct cpu *cpu)
{
	bool sealed = monitor.phase != PHASE_BOOT;

	hyp_prepare();
	WRITE_REGISTER(tpidr_el2, address_of(cpu));
	WRITE_REGISTER(vtcr_el2, STAGE2_VTCR);
	WRITE_REGISTER(vttbr_el2, stage2_root);
	WRITE_REGISTER(hcr_el2, HCR_ALWAYS | (sealed ? HCR_SEALED : 0));
	INSTRUCTIONS("isb; tlbi vmalls12e1; dsb nsh; isb");
}

void mode_note_tpidr(struct cpu *cpu, uint64_t value)
{
	(void)cpu; /* only the gate's vectors need it */
	(void)value;
}

void arch_load_root(struct cpu *cpu, phys_t root, uint32_t asid)
{
	(void)cpu;
	WRITE_REGISTER(ttbr0_el1, ttbr0_for(root, asid));
	INSTRUCTIONS("isb");
}

uintptr_t arch_caller(const struct cpu *cpu)
{
	(void)cpu;
	return READ_REGISTER(elr_el2);
}
