/* SPDX-License-Identifier: BSD-3-Clause */
/* Visits every valid entry under a root down to a level, parents first, with no recursion. */
#ifndef CORE_WALK_H
#define CORE_WALK_H

#include "descriptor.h"

struct walk {
	/* The current entry. */
	uint64_t *slot;
	phys_t table;
	uint64_t address; /* within the root's half */
	unsigned int level;

	unsigned int last_level;
	phys_t path[PAGE_LEVEL + 1];
};

struct walk walk_start(phys_t root, unsigned int last_level);
/* Descends into the current entry if it is a link, so the caller must have vetted that table. */
bool walk_next(struct walk *walk);
/* Moves on by this many entries, within the current table. */
void walk_skip(struct walk *walk, size_t entries);

#endif
