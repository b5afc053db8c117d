/* SPDX-License-Identifier: BSD-3-Clause */
/* Each CPU has a record in the kernel's read-only data, and CONTEXTIDR holds its address. */
#ifndef ARMV7_RECORD_H
#define ARMV7_RECORD_H

#include "arm.h"

/* All but the last are for the gate, and el2 mode leaves them zero. */
struct record {
	uint64_t ttbr0;
	uint32_t exit;
	uint32_t stack;
	uint64_t monitor_ttbr0;
	uint32_t monitor_entry;
	uint32_t space; /* the running one's index, which an ASID of 8 bits does not tell */
} __attribute__((aligned(1 << RECORD_SHIFT)));

_Static_assert(offsetof(struct record, exit) == RECORD_EXIT &&
		       offsetof(struct record, stack) == RECORD_STACK &&
		       offsetof(struct record, monitor_ttbr0) == RECORD_MONITOR_TTBR0 &&
		       offsetof(struct record, monitor_entry) == RECORD_MONITOR_ENTRY,
	       "the gate knows these offsets");
_Static_assert(MONITOR_TTBR0_HIGH == MONITOR_ASID << (ASID_SHIFT - 32), "and the monitor's ASID");
_Static_assert(CPUS_MAX * sizeof(struct record) <= KEEL_SHARED_LOG, "the records must fit");

_Static_assert(offsetof(struct record, space) == RECORD_SPACE, "the kernel knows this one");

static inline struct record *record_of(const struct cpu *cpu)
{
	return (struct record *)arch_memory(monitor.kernel.shared.start) + cpu->index;
}

/* The gate is first used for the seal, which then checks that the kernel does run here. */
static inline uint32_t in_kernel(uint32_t offset)
{
	return manifest.kernel.split + KERNEL_HEADROOM + offset;
}

static inline void record_attach(const struct cpu *cpu)
{
	WRITE_REGISTER(CONTEXTIDR,
		       in_kernel(manifest.kernel.shared) + (cpu->index << RECORD_SHIFT));
}

#endif
