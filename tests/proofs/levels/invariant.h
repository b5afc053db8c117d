/* SPDX-License-Identifier: BSD-3-Clause */
/* What holds between calls of a realm's layout, its CPUs and its leases. tables.h has the rest. */
#ifndef LEVELS_INVARIANT_H
#define LEVELS_INVARIANT_H

#include "world.h"

#define EACH_LEVEL(level) for (uint32_t level = 0; (level) < KEEL_LEVELS; (level)++)
#define ALL_LEVELS ((1U << KEEL_LEVELS) - 1) /* the real number of levels fills these masks */
#define TICKS_PER_MS 1024

static bool layout_is_sound(const struct keel_layout *layout)
{
	bool sound = layout->sees[0] == 1 && layout->zone_count <= KEEL_ZONES_MAX;
	uint32_t free = 0;

	EACH_LEVEL(high) {
		uint32_t seen = layout->sees[high];

		sound &= IMPLIES(seen, seen & 1 && seen >> high & 1);
		EACH_LEVEL(low)
			sound &= IMPLIES(low != high && seen >> low & 1,
					 layout->sees[low] &&
						 SUBSET(layout->sees[low], seen & ~(1U << high)));
	}
	for (uint32_t i = 0; i < KEEL_ZONES_MAX; i++) {
		struct keel_zone zone = layout->zones[i];

		sound &= IMPLIES(i < layout->zone_count,
				 free <= zone.first && zone.first < zone.end && zone.end <= SLOTS &&
					 zone.level && zone.level < KEEL_LEVELS &&
					 layout->sees[zone.level]);
		free = zone.end;
	}
	return sound;
}

static bool may_run_at(uint32_t level)
{
	return !level || (level < KEEL_LEVELS && realm.layout.sees[level] &&
			  realm.stage == REALM_SEALED && realm.copies[level][0]);
}

static bool cpus_are_sound(void)
{
	uint32_t level = caller.space == subject ? caller.level : 0;

	return (uint32_t)realm.stage <= REALM_CLOSED && may_run_at(level) &&
	       may_run_at(other_cpus_level) && realm.cpus_inside == !!level + !!other_cpus_level &&
	       !has_stale_tlb &&
	       IMPLIES(caller.space == subject,
		       loaded_root ==
			       (level ? frame_address(realm.copies[level][0]) : subject->root));
}

static bool challenge_is_sound(struct challenge challenge)
{
	return challenge.number <= published.challenges &&
	       IMPLIES(challenge.approved_ms, published.authority.kind == KEEL_AUTHORITY_DOMAIN);
}

static struct realm was;
static uint32_t watched_level;

/* A machine on which the subject has no realm. */
static void start_machine(void)
{
	monitor.frames = frames;
	monitor.frame_count = FRAMES;
	monitor.spaces = spaces;
	monitor.phase = PHASE_LOCKED;
	monitor.kernel.normal_indices = ANY(uint8_t);
	*subject = (struct space){
		.state = SPACE_GENERATION | SPACE_LIVE | 1, .asid = 1, .root = frame_address(1)};
	caller.space = subject;
	loaded_root = subject->root;
	published = ANY(struct keel_levels);
	published.ticks_per_ms = ANY_BOOL() ? TICKS_PER_MS : 0;
	ASSUME(published.challenges < UINT64_MAX);
	published_levels = &published;
	time_now = ANY(uint64_t);
	caller_is_authority = ANY_BOOL();
	sent_layout = ANY(struct keel_layout);
	sent_ticket = ANY(struct keel_ticket);
	parents_realm = ANY(struct realm);
	EACH_LEVEL(level) {
		sent_layout.sees[level] &= ALL_LEVELS;
		parents_realm.layout.sees[level] &= ALL_LEVELS;
	}
	watched_level = any_in(0, KEEL_LEVELS);
}

/* Masks, unlike assumptions, spare the solver bits that the invariant makes zero. */
static inline void start_realm(bool in_any_space)
{
	start_machine();
	subject->realm = REALM_FRAME;
	subject->state++;
	frames[REALM_FRAME] = FRAME_REALM;
	realm = ANY(struct realm);
	realm.original_count &= 7;
	realm.cursor &= 15;
	EACH_LEVEL(level)
		realm.layout.sees[level] &= ALL_LEVELS;
	for (uint32_t i = 0; i < KEEL_ZONES_MAX; i++) {
		realm.layout.zones[i].first &= 15;
		realm.layout.zones[i].end &= 15;
		realm.layout.zones[i].level &= 3;
	}
	for (uint32_t i = 0; i < ORIGINALS_MAX; i++) {
		ORIGINAL(i) = realm.originals[i];
		ORIGINAL(i).frame &= SLOTS - 1;
		ORIGINAL(i).first &= SLOTS - 1;
		ORIGINAL(i).level &= 3;
		ORIGINAL(i).parent &= 3;
		realm.originals[i] = ORIGINAL(i);
		EACH_LEVEL(level)
			realm.copies[level][i] = ANY_BOOL() ? COPY_FRAME(level, i) : 0;
	}
	if (in_any_space && ANY_BOOL())
		caller.space = &spaces[2];
	caller.level = ANY(uint32_t) & 3;
	other_cpus_level = ANY(uint32_t) & 3;
	loaded_root = ANY(phys_t);
	ASSUME(layout_is_sound(&realm.layout) && cpus_are_sound());
	ASSUME(challenge_is_sound(realm.challenges[watched_level]));
	was = realm;
}

static inline void prove_realm(void)
{
	uint32_t zone = any_in(0, KEEL_ZONES_MAX);

	PROVE(!subject->realm_lock && !published_lock &&
		      (subject->state & SPACE_USERS) == 1U + !!subject->realm,
	      "locks and holds are given back, and a realm holds its space");
	PROVE(realm.layout.sees[watched_level] == was.layout.sees[watched_level] &&
		      realm.layout.zone_count == was.layout.zone_count &&
		      realm.layout.zones[zone].first == was.layout.zones[zone].first &&
		      realm.layout.zones[zone].end == was.layout.zones[zone].end &&
		      realm.layout.zones[zone].level == was.layout.zones[zone].level,
	      "the layout never changes");
	PROVE(realm.stage >= was.stage, "no stage comes again");
	PROVE(cpus_are_sound(),
	      "L4: a CPU has its level's view, and nothing of another in its TLB");
	PROVE(challenge_is_sound(realm.challenges[watched_level]),
	      "a challenge is one of the past");
}

static inline void prove_same_claims(void)
{
	PROVE(realm.claims[watched_level] == was.claims[watched_level], "R11: no claim is made");
}

static inline void prove_same_leases(void)
{
	struct challenge is = realm.challenges[watched_level], old = was.challenges[watched_level];

	PROVE(realm.lease_ends[watched_level] == was.lease_ends[watched_level] &&
		      is.number == old.number && is.deadline == old.deadline &&
		      is.approved_ms == old.approved_ms,
	      "R11: no lease or challenge changes");
}

/* Such a proof has no tables, so any use of one fails too. */
static inline void prove_same_tables(void)
{
	uint32_t i = any_in(0, ORIGINALS_MAX);
	struct original is = ORIGINAL(i), old = was.originals[i];

	PROVE(realm.copies[watched_level][i] == was.copies[watched_level][i] &&
		      is.frame == old.frame && is.first == old.first && is.level == old.level &&
		      is.parent == old.parent && realm.original_count == was.original_count &&
		      realm.pages == was.pages && realm.zone_tables == was.zone_tables &&
		      realm.cursor == was.cursor && realm.stage == was.stage,
	      "the record of tables does not change");
}

#endif
