/* SPDX-License-Identifier: BSD-3-Clause */
#ifndef ARM_MACHINE_H
#define ARM_MACHINE_H

#include "monitor.h"

struct machine {
	struct memory_map map;
	struct ranges occupied; /* RAM that the boot loader or firmware has put something in */
	bool has_optee;
	bool has_its;
	int disabled_memory[RANGES_MAX]; /* the offsets of its nodes, which a copy keeps */
	size_t disabled_count;
	bool has_reservations;
};

/* Stops the boot if there is no room, and ignores an empty range. */
void ranges_add(struct ranges *ranges, struct range range);

/* The pages that hold these bytes. Stops the boot if they pass the last address. */
struct range outwards(uint64_t start, uint64_t size);

/* Also fills cpu_ids, adds the secure world's memory to monitor.denied, and learns of PSCI. */
void machine_read(struct machine *machine, const void *tree);

/* Copies the tree for Linux, with what it must leave alone reserved. */
void machine_write(const struct machine *machine, const void *tree, void *copy, size_t size);

#endif
