/* SPDX-License-Identifier: BSD-3-Clause */
/* Identity maps, built once at boot: the monitor's own, and stage 2. */
#ifndef ARM_MAP_H
#define ARM_MAP_H

#include "descriptor.h"
#include "monitor.h"

struct identity_map {
	uint64_t *root;
	unsigned int root_level;
};

/* Maps the range, less any hole in the two lists, in the largest blocks that fit. */
void map_range(struct identity_map map, struct range range, uint64_t attributes,
	       const struct ranges *holes, const struct ranges *more_holes);

/* Fills own_controls: the monitor's code and data, the console, and all RAM that Linux owns. */
void map_monitor(const struct memory_map *memory);

#endif
