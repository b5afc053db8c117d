// SPDX-License-Identifier: BSD-3-Clause
/* The el1 mode: the monitor is an address space of its own, behind the gate. See docs/gate.md. */
#include "arm.h"
#include "descriptor.h"
#include "scan.h"

#define TCR_NO_UPPER_WALKS BIT(23)

struct record {
	uint64_t ttbr0;
	uint64_t tpidr;
} __attribute__((aligned(1 << RECORD_SHIFT)));

_Static_assert(offsetof(struct record, tpidr) == RECORD_TPIDR, "the gate knows this offset");
_Static_assert(CPUS_MAX * sizeof(struct record) <= RECORDS_MONITOR_TTBR0, "the records must fit");

const uint32_t mode_number = KEEL_MODE_EL1;
const uint32_t mode_forbidden = FORBIDDEN_AT_EL1;
const uint64_t mode_page_bits = DESC_NOT_GLOBAL | DESC_USER_NO_EXEC;
const uint64_t mode_no_exec = DESC_KERNEL_NO_EXEC;

/* For entry_el1.S: the gate's exit in the kernel's half, and the monitor's view of the records. */
struct {
	uint64_t exit;
	struct record *records;
} gate_link __attribute__((aligned(16)));

void el1_entry(void);

void mode_check_cpu(void)
{
	uint64_t debug = READ_REGISTER(id_aa64dfr0_el1);

	/* These write to virtual addresses of the kernel's choosing while the monitor is mapped. */
	if (FIELD(debug, 32, 4) || FIELD(debug, 44, 4))
		arch_stop("el1 mode cannot contain this CPU's profiling or trace buffer", debug);
	check_asid_size();
}

void mode_set_controls(uint64_t mair, phys_t root)
{
	own_controls = (struct mmu_controls){
		.mair = mair,
		.tcr = TCR_HALF | TCR_HALF << 16 | TCR_UPPER_4K | TCR_NO_UPPER_WALKS | TCR_ASID_16 |
		       physical_size_code() << TCR_SIZE_SHIFT,
		.ttbr0 = ttbr0_for(root, MONITOR_ASID),
		.sctlr = SCTLR_EL1_RES1 | SCTLR_RUNNING | SCTLR_STACK_CHECK,
	};
}

void mode_init(const struct memory_map *map)
{
	uint64_t *page = arch_memory(monitor.kernel.shared.start);

	(void)map;
	gate_link.records = (struct record *)page;
	page[RECORDS_MONITOR_TTBR0 / sizeof(*page)] = own_controls.ttbr0;
	page[RECORDS_MONITOR_ENTRY / sizeof(*page)] = (uintptr_t)el1_entry;
}

void mode_sealed(const struct mmu_controls *kernel)
{
	adopt_controls(kernel);
	gate_link.exit = gate_address() + GATE_EXIT;
}

/* Never the kernel's own, even for a moment: they would run with the monitor mapped. */
uint64_t mode_vectors(uint64_t kernel_vectors)
{
	(void)kernel_vectors;
	return gate_address() + KEEL_GATE_VECTORS;
}

void mode_attach_cpu(struct cpu *cpu)
{
	WRITE_REGISTER(contextidr_el1, cpu->index << RECORD_SHIFT);
	WRITE_REGISTER(tpidr_el1, gate_link.records[cpu->index].tpidr);
}

void mode_note_tpidr(struct cpu *cpu, uint64_t value)
{
	gate_link.records[cpu->index].tpidr = value;
}

/* The monitor's own root is loaded now. The gate loads this one on the way out. */
void arch_load_root(struct cpu *cpu, phys_t root, uint32_t asid)
{
	gate_link.records[cpu->index].ttbr0 = ttbr0_for(root, asid);
}

uintptr_t arch_caller(const struct cpu *cpu)
{
	return ((const uintptr_t *)cpu)[-1];
}
