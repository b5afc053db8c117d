// SPDX-License-Identifier: BSD-3-Clause
/* The el2 mode: Hyp traps the MMU's controls, and stage 2 hides the monitor a second time. */
#include "arm.h"
#include "map.h"
#include "record.h"
#include "scan.h"

#define HCR_ALWAYS (BIT(0) /* stage 2 */ | BIT(19) /* SMC */)
/* Linux's start-up uses all of these: the implementation's registers, ACTLR, set and way, the MMU.
 */
#define HCR_SEALED (BIT(20) | BIT(21) | BIT(22) | BIT(26))
#define HSTR_SEALED (BIT(12) /* VBAR */ | BIT(15) /* the implementation's, which TIDCP omits */)

#define STAGE2_VTCR (BIT(31) | TCR_WALK | BIT(6) /* from level 1 */ | (64 - STAGE2_BITS))

const uint32_t mode_number = KEEL_MODE_EL2;
const uint32_t mode_forbidden = FORBIDDEN_AT_EL2;
const uint64_t mode_page_bits = DESC_USER; /* in Hyp this bit is reserved as one */
const uint64_t mode_no_exec = DESC_USER_NO_EXEC;

static phys_t stage2_root;

void mode_check_cpu(void)
{
	require((READ_BANKED(cpsr) & MODE_BITS) == MODE_HYP,
		"this image needs EL2, and the board entered it at EL1: build it for el1",
		own_hardware_id());
}

void mode_set_controls(uint64_t mair, phys_t root)
{
	own_controls = (struct mmu_controls){
		.mair = mair,
		.tcr = TCR_LONG | TCR_WALK,
		.ttbr0 = root,
		.sctlr = HSCTLR_RES1 | SCTLR_RUNNING | SCTLR_WRITE_NO_EXEC,
	};
}

void mode_init(const struct memory_map *map)
{
	stage2_root = map_stage2(map);
}

void mode_sealed(const struct mmu_controls *kernel)
{
	(void)kernel; /* Hyp has controls of its own */
}

uint64_t mode_vectors(uint64_t kernel_vectors)
{
	return kernel_vectors;
}

void mode_attach_cpu(struct cpu *cpu)
{
	bool sealed = monitor.phase != PHASE_BOOT;

	hyp_prepare();
	record_attach(cpu);
	WRITE_REGISTER(HTPIDR, address_of(cpu));
	WRITE_REGISTER(VTCR, STAGE2_VTCR);
	WRITE_PAIR(VTTBR, stage2_root);
	WRITE_REGISTER(HCR, HCR_ALWAYS | (sealed ? HCR_SEALED : 0));
	WRITE_REGISTER(HSTR, sealed ? HSTR_SEALED : 0);
	INSTRUCTIONS("isb");
	WRITE_REGISTER(TLBIALLNSNH, 0);
	INSTRUCTIONS("dsb nsh; isb");
}

void arch_load_root(struct cpu *cpu, phys_t root, uint32_t asid)
{
	record_of(cpu)->space = asid;
	WRITE_PAIR(TTBR0, ttbr0_for(root, asid));
	INSTRUCTIONS("isb");
}

/* Every call is made from the gate, so the gate's caller says more. */
uintptr_t arch_caller(const struct cpu *cpu)
{
	uint32_t pc = READ_BANKED(elr_hyp);

	(void)cpu;
	return pc - gate_address() < PAGE_SIZE ? READ_BANKED(lr_svc) : pc;
}
