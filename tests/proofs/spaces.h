/* SPDX-License-Identifier: BSD-3-Clause */
/* The empty space and two others, for a service's proof that has `monitor.spaces` scattered. */
#ifndef PROOF_SPACES_H
#define PROOF_SPACES_H

#include "service.h"

#define SPACES 3

static struct space space_0, space_1, space_2;
static struct space *const spaces[SPACES] = {&space_0, &space_1, &space_2};

static inline struct space *monitor_spaces_at(const struct space *all, uint64_t index)
{
	PROVE(index < SPACES, "an index names a space");
	return index == 2 ? &space_2 : index == 1 ? &space_1 : &space_0;
}

static inline struct space *any_space(void)
{
	return monitor_spaces_at(NULL, any_in(0, SPACES));
}

static inline void any_spaces(void)
{
	for (uint32_t i = 0; i < SPACES; i++) {
		*spaces[i] = ANY(struct space);
		spaces[i]->asid = i;
	}
	monitor.space_count = SPACES;
}

#endif
