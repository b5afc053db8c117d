/* SPDX-License-Identifier: BSD-3-Clause */
/* The steps of a decision between system types. */
#ifndef POLICY_ENGINE_RULES_H
#define POLICY_ENGINE_RULES_H

#include "engine.h"

/* The source, the target and, for a relabelling, the task. `types` overrides the contexts' own. */
struct parties {
	const struct context *contexts[3];
	uint32_t types[3];
	uint64_t level_outcomes; /* 4 bits for each pair of levels, once it has been compared */
};

/* Moves the source and the target to their bounds. False if the source has none. */
bool parties_to_bounds(const struct policy *policy, struct parties *parties);
/* What allow rules grant, before constraints and bounds. */
uint32_t rules_allow(const struct policy *policy, uint32_t source, uint32_t target, uint32_t class);
bool constraint_holds(const struct policy *policy, const struct image_constraint *constraint,
		      struct parties *parties);
/* What the constraints and the role-allow rules leave of `allowed`. */
uint32_t constraints_allow(const struct policy *policy, struct parties *parties, uint32_t class,
			   uint32_t allowed);

#endif
