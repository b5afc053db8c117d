// SPDX-License-Identifier: BSD-3-Clause
/* The two steps that make a realm. INHERITS says which. */
#define FRAMES (SLOTS + 1) /* no copy exists yet */
#include "tables.h"

/* The core's F1: each link leads to a table of the next level that has no other link. */
static void start_tree(void)
{
	start_machine();
	start_frames();
	EACH_NODE(node) {
		frames[node] = FRAME_USER_TABLE(ROOT_LEVEL + depth_of(node)) | FRAME_LINKED;
		if (node > 1)
			tables[node >> 1][node & 1] =
				frame_address(node) | (ANY(uint64_t) & DESC_LINK);
	}
	/* prove_layout() shows that no larger number is accepted. */
	for (uint32_t i = 0; i < KEEL_ZONES_MAX; i++) {
		sent_layout.zones[i].first &= 2 * SLOTS - 1;
		sent_layout.zones[i].end &= 2 * SLOTS - 1;
		parents_realm.layout.zones[i] = sent_layout.zones[i];
	}
	remember_frame();
}

void prove_layout(void)
{
	start_machine();
	ASSUME(is_layout(&sent_layout));
	PROVE(layout_is_sound(&sent_layout),
	      "the levels are a partial order, and the zones lie apart");
	REACHABLE(sent_layout.sees[2] == 5 && sent_layout.sees[1] == 3,
		  "two levels are not comparable");
}

void prove_begin(void)
{
	start_tree();
	spaces[2].realm = ANY(uint32_t);
	if (INHERITS)
		caller.space = &spaces[2];

	struct reply reply = INHERITS ? CALL(INHERIT) : CALL(BEGIN);

	PROVE((reply.status == KEEL_OK) == (subject->realm != 0), "a realm is made, or refused");
	PROVE(!spaces[2].realm_lock, "the parent is unlocked");
	if (subject->realm)
		prove_tables();
	prove_frame();
	was = realm;
	prove_realm();
	ASSUME(subject->realm);
	PROVE(zeroed >> subject->realm & 1, "a realm starts as zeroes, as this proof's does");
	PROVE(layout_is_sound(&realm.layout),
	      "the levels are a partial order, and the zones lie apart");
	PROVE(realm.stage == REALM_FILLING && !realm.lease_ends[watched_level] &&
		      !realm.challenges[watched_level].number,
	      "R11: a new realm has no lease");
	PROVE(IMPLIES(realm.claims[watched_level], INHERITS &&
							   parents_realm.claims[watched_level] &&
							   parents_realm.stage == REALM_SEALED),
	      "R11: a new realm claims only what its parent has");
	PROVE(IMPLIES(INHERITS,
		      realm.layout.sees[watched_level] == parents_realm.layout.sees[watched_level]),
	      "a fork has its parent's order");
	REACHABLE(realm.original_count == ORIGINALS_MAX &&
			  realm.layout.zone_count == KEEL_ZONES_MAX &&
			  (!INHERITS || realm.claims[1]),
		  "a realm with the most zones and tables");
}
