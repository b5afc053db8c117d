// SPDX-License-Identifier: BSD-3-Clause
/* What entry code finds without being told. */
#include "arm.h"

_Static_assert(sizeof(struct cpu_block) == 1 << CPU_BLOCK_SHIFT, "a CPU's state must fit");
_Static_assert(offsetof(struct mmu_controls, ttbr0) == CONTROLS_TTBR0 &&
		       offsetof(struct mmu_controls, sctlr) == CONTROLS_SCTLR,
	       "assembly knows these offsets");

struct cpu_block cpu_blocks[CPUS_MAX] __attribute__((aligned(64)));
struct mmu_controls own_controls;
bool firmware_by_hvc;

void *arch_memory(phys_t address)
{
	return (void *)(uintptr_t)address; /* NOLINT(performance-no-int-to-ptr): an identity map */
}

phys_t arch_cpu_entry_point(void)
{
	return (uintptr_t)cpu_entry_point;
}
