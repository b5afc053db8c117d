/* SPDX-License-Identifier: BSD-3-Clause */
/*
 * The worst TLB that the architecture allows. It caches every leaf and link that any CPU could
 * reach, walks on from cached links, and forgets nothing until the monitor flushes it.
 */
#ifndef HOST_TLB_H
#define HOST_TLB_H

#include "mmu.h"

/* One link, or a run of leaves that map consecutive frames in the same way. */
struct tlb_entry {
	uint64_t address;
	uint64_t descriptor;
	phys_t root;   /* where the walk began */
	uint32_t asid; /* 0 in the upper half */
	uint16_t level;
	uint16_t count;
};

struct tlb {
	const struct tlb_entry *entries;
	size_t count;
};

/* Caches all that can be reached now. No other thread may be running. */
struct tlb tlb_fill(void);

void tlb_drop_all(void);
void tlb_drop_asid(uint32_t asid);

#endif
