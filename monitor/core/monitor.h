/* SPDX-License-Identifier: BSD-3-Clause */
/* The monitor's state. What is not for one CPU is constant from the lock on. */
#ifndef CORE_MONITOR_H
#define CORE_MONITOR_H

#include "arch.h"

#define CPUS_MAX 16
#define ASIDS_ARE_SHARED (ASID_MASK < UINT16_MAX)

struct space;

struct cpu {
	uint64_t counters[KEEL_COUNTERS];
	struct space *space; /* the one whose root is loaded */
	uint32_t level; /* above 0, a root that a service made for that space is loaded instead */
	uint32_t index;
	uint32_t asid_hint;
	uint64_t hardware_id;
	uintptr_t entry_point; /* where the kernel wants this CPU to start or resume */
	uintptr_t entry_argument;
	uint16_t asid_users[ASIDS_ARE_SHARED ? ASID_MASK + 1
					     : 1]; /* the last space to run under each */
};

enum phase {
	PHASE_BOOT,   /* the kernel runs on one CPU and does as it likes */
	PHASE_SEALED, /* the MMU's controls are fixed, and other CPUs may start */
	PHASE_LOCKED, /* every rule holds */
};

struct kernel {
	struct range text;
	struct range rodata; /* follows the text, and holds the next four */
	struct range published;
	struct range shared;
	struct range service_pages; /* where the services publish */
	phys_t empty_root;

	/* Known from the seal on. */
	phys_t root;
	uint64_t image_offset;	 /* virtual minus physical, for text and read-only data */
	uint64_t linear_offset;	 /* the same for the linear map */
	uint32_t normal_indices; /* a bit for each attribute index that means cached memory */
};

/* Before version 0.2, each firmware chose the numbers of these calls. 0 if it lacks one. */
struct psci_0_1 {
	bool in_use;
	uint32_t cpu_suspend;
	uint32_t cpu_off;
	uint32_t cpu_on;
};

struct monitor {
	uint32_t *frames; /* one word for each frame from the first of RAM to the last */
	uint64_t first_frame;
	uint64_t frame_count;
	struct space *spaces;
	uint32_t space_count;
	enum phase phase;
	struct kernel kernel;
	struct keel_log *log;
	struct cpu *cpus[CPUS_MAX];
	uint32_t cpu_count;
	uint32_t disabled_checks;
	struct ranges denied;
	struct psci_0_1 psci_0_1;
};

extern struct monitor monitor;

/* What the architecture learns of the machine at boot. Every range is whole pages. */
struct memory_map {
	struct ranges ram;
	struct ranges unmanaged; /* RAM that Linux does not own: treated as a device */
	struct ranges own;	 /* the monitor's, the arena included */
};

size_t monitor_arena_size(const struct ranges *ram);
/* The caller has set monitor.kernel's first part, monitor.cpus and monitor.denied (whole pages). */
void monitor_init(const struct memory_map *map, phys_t arena, uint32_t mode);

struct reply monitor_call(uintptr_t number, uint64_t a, uint64_t b, uint64_t c, struct cpu *cpu);

#ifndef KEEL_TESTING
#define KEEL_TESTING 0
#endif

struct reply testing_call(struct cpu *cpu, uint64_t test, uint64_t argument);

static inline bool check_enabled(enum keel_check check)
{
	return !KEEL_TESTING || !(monitor.disabled_checks & check);
}

static inline void flush_tlb(struct cpu *cpu)
{
	cpu->counters[KEEL_COUNTER_TLB_INVALIDATIONS]++;
	arch_flush_tlb();
}

#endif
