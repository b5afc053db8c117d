// SPDX-License-Identifier: BSD-3-Clause
/* The el1 mode: the monitor is an address space of its own, behind the gate. See docs/gate.md. */
#include "arm.h"
#include "record.h"
#include "scan.h"

const uint32_t mode_number = KEEL_MODE_EL1;
const uint32_t mode_forbidden = FORBIDDEN_AT_EL1;
const uint64_t mode_page_bits = DESC_NOT_GLOBAL;
const uint64_t mode_no_exec = KERNEL_LEAF_NO_EXEC;

void el1_entry(void);

void mode_check_cpu(void)
{
	/* Whatever has LPAE will do. */
}

void mode_set_controls(uint64_t mair, phys_t root)
{
	own_controls = (struct mmu_controls){
		.mair = mair,
		.tcr = TCR_LONG | TCR_WALK,
		.ttbr0 = ttbr0_for(root, MONITOR_ASID),
		.sctlr = SCTLR_RES1 | SCTLR_RUNNING,
	};
}

void mode_init(const struct memory_map *map)
{
	(void)map;
	for (uint32_t i = 0; i < monitor.cpu_count; i++) {
		*record_of(monitor.cpus[i]) = (struct record){
			.exit = in_kernel(manifest.kernel.gate + GATE_EXIT),
			.stack = (uintptr_t)monitor.cpus[i],
			.monitor_ttbr0 = own_controls.ttbr0,
			.monitor_entry = (uintptr_t)el1_entry,
		};
	}
}

void mode_sealed(const struct mmu_controls *kernel)
{
	adopt_controls(kernel);
}

/* Never the kernel's own, even for a moment: they would run with the monitor mapped. */
uint64_t mode_vectors(uint64_t kernel_vectors)
{
	(void)kernel_vectors;
	return gate_address() + KEEL_GATE_VECTORS;
}

void mode_attach_cpu(struct cpu *cpu)
{
	record_attach(cpu);
}

/* The monitor's own root is loaded now. The gate loads this one on the way out. */
void arch_load_root(struct cpu *cpu, phys_t root, uint32_t asid)
{
	record_of(cpu)->ttbr0 = ttbr0_for(root, asid);
	record_of(cpu)->space = asid;
}

uintptr_t arch_caller(const struct cpu *cpu)
{
	return ((const uintptr_t *)cpu)[-1];
}
