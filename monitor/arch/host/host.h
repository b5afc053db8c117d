/* SPDX-License-Identifier: BSD-3-Clause */
/* The host as one more architecture: a machine in a process, on which the core runs unchanged. */
#ifndef HOST_HOST_H
#define HOST_HOST_H

#include <setjmp.h>

#include "monitor.h"

#define HOST_CPUS 4U
#define HOST_ENTRY_POINT UINT64_C(0xe0e0e000)
#define HOST_CALLER(index) (UINT64_C(0xffff800008001000) + UINT64_C(4) * (index))
#define HOST_HARDWARE_ID(index) (UINT64_C(0x100) + (index)) /* so no CPU's is its index */

struct host_cpu {
	struct cpu core;
	phys_t root; /* the user root that it walks, or 0 */
	uint32_t asid;
};

struct host {
	struct host_cpu cpus[HOST_CPUS];
	struct ranges banks;

	/* What the seal finds in the MMU's registers. */
	phys_t kernel_root;
	uint32_t normal_indices;

	uint64_t now;

	/* What the core has asked of the machine. */
	uint64_t tlb_flushes;
	uint64_t asid_flushes;
	uint64_t frames_zeroed;
	uint64_t register_writes;
	uint64_t text_scans;
	uint64_t firmware_calls;
	uintptr_t firmware_arguments[FIRMWARE_ARGUMENTS]; /* of the last call */
	void (*firmware)(uintptr_t *arguments); /* if set, it answers in place of the next */
	uintptr_t firmware_result;		/* for the next */

	/* If set, runs in the middle of a call: before each flush, zeroing and load of a root. */
	void (*interleave)(void);

	/* The model in tlb.c is of all CPUs at once. A test with one for each CPU sets this. */
	void (*flush_here)(uint32_t asid);

	/* If set, arch_stop() jumps here. Otherwise it ends the process. */
	jmp_buf *on_stop;
	const char *stop_reason;
};

extern struct host host;

/* Forgets the last machine and its monitor, and makes one whose RAM is zero. */
void host_power_on(const struct ranges *ram);
/* More memory, of which the monitor's map need not know. */
void host_add_bank(struct range bank);

/* NULL where there is no RAM. */
void *host_memory(phys_t address);

#endif
