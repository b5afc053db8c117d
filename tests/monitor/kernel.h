/* SPDX-License-Identifier: BSD-3-Clause */
/* A stand-in for Linux's boot: it builds its own tables, seals and locks. */
#ifndef TESTS_KERNEL_H
#define TESTS_KERNEL_H

#include "calls.h"

/* Power-on, in two steps so that a test can change what the monitor is told. */
struct memory_map describe_machine(void);
void start_monitor(const struct memory_map *map);

void kernel_build_tables(void);
void kernel_seal(void);
void kernel_lock(void);

/* All of the above, but for the lock. */
void boot_to_seal(void);
void boot(void);

/* Before the lock: writes an entry directly, and makes the tables above it. */
void kernel_map(uint64_t address, unsigned int level, uint64_t descriptor);
phys_t kernel_slot(uint64_t address, unsigned int level);

/* After the lock: a table from the pool. */
phys_t new_table(uint64_t kind);

/* One table at each level, each linked from the first slot of the one above. */
struct process {
	phys_t table[4];
	uint64_t space;
};

/* Leaves it running on the current CPU. */
struct process new_process(void);

#endif
