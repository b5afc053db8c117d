// SPDX-License-Identifier: BSD-3-Clause
/* R3 and R6: the MMU's controls, fixed at the seal and given to every CPU that starts. */
#include "arm.h"
#include "log.h"
#include "space.h"

static struct mmu_controls sealed;

void arch_seal_registers(struct cpu *cpu)
{
	sealed = controls_take();
	for (uint32_t index = 0; index < 8; index++) {
		if (FIELD(sealed.mair, 8 * index, 8) == MAIR_CACHED)
			monitor.kernel.normal_indices |= 1U << index;
	}
	require((sealed.sctlr & (SCTLR_RUNNING | SCTLR_FORBIDDEN)) == SCTLR_RUNNING,
		"SCTLR is not as R3 needs", sealed.sctlr);
	require(monitor.kernel.normal_indices & BIT(manifest.kernel.normal_memory_index),
		"MAIR is not as the kernel's layout says", sealed.mair);

	for (uint32_t i = 0; i < monitor.cpu_count; i++)
		state_of(monitor.cpus[i])->sctlr = sealed.sctlr;
	mode_sealed(&sealed);
	registers_install(cpu);
}

/* From now on a starting CPU turns its MMU on with the kernel's controls and the monitor's root. */
void adopt_controls(const struct mmu_controls *kernel)
{
	uint64_t ttbr0 = own_controls.ttbr0;

	own_controls = *kernel;
	own_controls.ttbr0 = ttbr0;
	clean_to_memory((struct range){address_of(&own_controls), address_of(&own_controls + 1)});
}

void registers_install(struct cpu *cpu)
{
	controls_load(cpu, &sealed);
}

/* Writing the value that a fixed register has already is allowed, and does nothing. */
static struct reply keep(struct cpu *cpu, uint64_t which, uint64_t current, uint64_t value,
			 enum keel_status refusal)
{
	return value == current ? reply_ok(0) : refuse(cpu, refusal, which, current, value);
}

NOINLINE struct reply arch_write_register(struct cpu *cpu, uint64_t which, uint64_t value)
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
		load_sctlr(value);
		return reply_ok(0);
	case KEEL_REGISTER_TPIDR:
		load_tpidr(cpu, value);
		return reply_ok(0);
	default:
		return refuse(cpu, KEEL_FIXED_REGISTER, which, 0, value);
	}
}
