// SPDX-License-Identifier: BSD-3-Clause
/* The el1 mode: the monitor is an address space of its own, behind the gate. See docs/gate.md. */
#include "arm.h"
#include "scan.h"

/* All that a crossing needs, in one line of the cache. */
struct record {
	uint64_t ttbr0;
	uint32_t exit;
	uint32_t stack;
	uint64_t monitor_ttbr0;
	uint32_t monitor_entry;
} __attribute__((aligned(1 << RECORD_SHIFT)));

_Static_assert(offsetof(struct record, exit) == RECORD_EXIT &&
		       offsetof(struct record, stack) == RECORD_STACK &&
		       offsetof(struct record, monitor_ttbr0) == RECORD_MONITOR_TTBR0 &&
		       offsetof(struct record, monitor_entry) == RECORD_MONITOR_ENTRY,
	       "the gate knows these offsets");
_Static_assert(MONITOR_TTBR0_HIGH == MONITOR_ASID << (ASID_SHIFT - 32), "and the monitor's ASID");
_Static_assert(CPUS_MAX * sizeof(struct record) <= KEEL_SHARED_LOG, "the records must fit");

const uint32_t mode_number = KEEL_MODE_EL1;
const uint32_t mode_forbidden = FORBIDDEN_AT_EL1;
const uint64_t mode_page_bits = DESC_NOT_GLOBAL;
const uint64_t mode_no_exec = KERNEL_LEAF_NO_EXEC;

void el1_entry(void);

static struct record *record_of(const struct cpu *cpu)
{
	return (struct record *)arch_memory(monitor.kernel.shared.start) + cpu->index;
}

/* The gate is first used for the seal, which then checks that the kernel does run here. */
static uint32_t in_kernel(uint32_t offset)
{
	return manifest.kernel.split + KERNEL_HEADROOM + offset;
}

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
	WRITE_REGISTER(CONTEXTIDR,
		       in_kernel(manifest.kernel.shared) + (cpu->index << RECORD_SHIFT));
}

/* The monitor's own root is loaded now. The gate loads this one on the way out. */
void arch_load_root(struct cpu *cpu, phys_t root, uint32_t asid)
{
	record_of(cpu)->ttbr0 = ttbr0_for(root, asid);
}

uintptr_t arch_caller(const struct cpu *cpu)
{
	return ((const uintptr_t *)cpu)[-1];
}
