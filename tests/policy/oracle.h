/* SPDX-License-Identifier: BSD-3-Clause */
/*
 * libsepol's decisions. Release 3.4 follows a null pointer when a bound's own decision meets a
 * constraint or another bound, so it is shown no bounds and is asked about each link instead.
 */
#ifndef POLICY_ORACLE_H
#define POLICY_ORACLE_H

#include <sepol/debug.h>
#include <sepol/policydb/services.h>

#include "support.h"

static policydb_t reference;
static sidtab_t sids;
static uint32_t bounds[UINT16_MAX + 1];

static inline void oracle_load(const char *path)
{
	struct file binary = read_whole(path);

	REQUIRE(policydb_init(&reference) == 0);
	REQUIRE(policydb_from_image(NULL, binary.bytes, binary.size, &reference) == 0);
	free(binary.bytes);
	sepol_debug(0);
	sepol_set_policydb(&reference);
	sepol_set_sidtab(&sids);
	for (uint32_t i = 0; i < reference.p_types.nprim; i++) {
		type_datum_t *type = reference.type_val_to_struct[i];

		if (type) {
			bounds[i + 1] = type->bounds;
			type->bounds = 0;
		}
	}
}

static inline sepol_security_id_t oracle_bound(sepol_security_id_t sid)
{
	context_struct_t context = *sepol_sidtab_search(&sids, sid);

	if (bounds[context.type])
		context.type = bounds[context.type];
	REQUIRE(sepol_sidtab_context_to_sid(&sids, &context, &sid) == 0);
	return sid;
}

static inline struct sepol_av_decision oracle_decide(sepol_security_id_t source,
						     sepol_security_id_t target, uint16_t class)
{
	struct sepol_av_decision decision, of_bound;

	REQUIRE(sepol_compute_av(source, target, class, 0, &decision) == 0);
	while (oracle_bound(source) != source) {
		source = oracle_bound(source);
		target = oracle_bound(target);
		REQUIRE(sepol_compute_av(source, target, class, 0, &of_bound) == 0);
		decision.allowed &= of_bound.allowed;
	}
	return decision;
}

#endif
