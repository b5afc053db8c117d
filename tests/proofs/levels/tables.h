/* SPDX-License-Identifier: BSD-3-Clause */
/* L1 to L3, and what a call may do to a frame. */
#ifndef LEVELS_TABLES_H
#define LEVELS_TABLES_H

#include "invariant.h"

#define WATCHED_BY_SUBJECT (FRAME_WATCHED | 1U << FRAME_WATCHER_SHIFT)
/* The bits of an entry that levels read, and one that they only copy. */
#define ENTRY_BITS (DESC_LINK | DESC_READ_ONLY | DESC_ACCESSED | 31U << PAGE_SHIFT)
#define STATE_BITS (FRAME_TYPED | FRAME_LINKED | FRAME_STALE | WATCHED_BY_SUBJECT | 0x1fU)

static uint32_t entries[2][FRAMES];
static uint8_t slot_levels[SLOTS]; /* 0 outside the zones */
static uint8_t places[SLOTS];	   /* of each node, among the originals */
static bool has_zone[2 * SLOTS];   /* the nodes from SLOTS up are the slots themselves */
static uint32_t owned;		   /* a bit for each frame */
static uint32_t zone_frames, sealed_frames;
static uint8_t pages_found, zone_tables_found;
static struct verdict {
	bool originals, copies, frames;
} verdict;

/* Folds the higher bits into two, which no entry but a new leaf may have. */
static uint32_t shortened(uint64_t entry)
{
	uint64_t rest = entry & ~ENTRY_BITS;

	return (uint32_t)(entry & ENTRY_BITS) | (desc_address(rest) ? 32U << PAGE_SHIFT : 0) |
	       (rest ? (uint32_t)DESC_USER : 0);
}

static uint32_t entry_in(uint64_t frame, uint32_t index)
{
	return entries[index][frame < FRAMES ? frame : 0];
}

static uint32_t depth_of(uint32_t node)
{
	return (node >= 2) + (node >= 4);
}

static uint32_t own(bool exists, uint64_t frame, uint32_t state)
{
	uint32_t bit = (uint32_t)exists << (frame & 31);

	verdict.frames &= IMPLIES(exists, frame < FRAMES && (frame || state == FRAME_SEALED) &&
						  frames[frame] == state && !(owned & bit));
	owned |= bit;
	return bit;
}

/* Returns the link to the slot's own table, or 0. */
static uint64_t check_slot(uint32_t slot, uint32_t list, bool is_returned)
{
	uint64_t link = list ? entry_in(list, slot & 1) : 0;
	bool exists = desc_is_valid(link) && !is_returned;

	verdict.frames &=
		IMPLIES(exists, slot_levels[slot] && link == (desc_address(link) | DESC_LINK));
	zone_frames |= own(exists, desc_address(link) >> PAGE_SHIFT, FRAME_REALM);
	zone_tables_found += exists;
	for (uint32_t i = 0; i < 2; i++) {
		uint64_t leaf = entry_in(desc_address(link) >> PAGE_SHIFT, i);

		sealed_frames |= own(exists && desc_is_valid(leaf),
				     desc_address(leaf) >> PAGE_SHIFT, FRAME_SEALED);
		pages_found += exists && desc_is_valid(leaf);
	}
	return exists ? link : 0;
}

/* The entry for a child, in its parent's original and copies. */
static void check_entry(uint32_t child)
{
	uint32_t place = places[child >> 1], index = child & 1;
	bool exists = (child < 4 || has_zone[child >> 1]) && place < realm.original_count;
	bool is_open = exists && realm.stage != REALM_CLOSED;
	uint64_t original = entry_in(ORIGINAL(place).frame, index);
	uint64_t link = 0;

	if (child >= SLOTS) {
		link = check_slot(child - SLOTS, exists ? realm.copies[0][place] : 0,
				  2 * place + index < realm.cursor);
		verdict.originals &= IMPLIES(is_open && has_zone[child], !desc_is_valid(original));
	} else {
		verdict.originals &=
			IMPLIES(is_open && has_zone[child],
				(original & DESC_LINK) == DESC_LINK &&
					desc_address(original) ==
						frame_address(ORIGINAL(places[child]).frame));
	}
	for (uint32_t level = 1; level < KEEL_LEVELS; level++) {
		uint64_t copy = entry_in(realm.copies[level][place], index);
		bool right = copy == original;

		if (child < SLOTS && has_zone[child])
			right = copy ==
				(frame_address(realm.copies[level][places[child]]) | DESC_LINK);
		else if (child >= SLOTS && has_zone[child])
			right = link && sees(&realm, level, slot_levels[child - SLOTS])
					? copy == link
					: !desc_is_valid(copy);
		verdict.copies &= IMPLIES(is_open && realm.copies[level][place], right);
	}
}

/* The originals are the nodes above the zones, in order. */
static void check_originals(void)
{
	bool is_closed = realm.stage == REALM_CLOSED;
	uint8_t count = 0;

	EACH_NODE(node) {
		bool exists = node == 1 || has_zone[node];
		uint32_t level = ROOT_LEVEL + depth_of(node);
		uint32_t first = node * (SLOTS >> depth_of(node)) - SLOTS;

		places[node] = exists && count < ORIGINALS_MAX ? count : 0;
		count += exists;

		struct original original = ORIGINAL(places[node]);

		verdict.originals &= IMPLIES(
			exists,
			original.first == first && original.level == level &&
				original.parent == places[node > 1 ? node >> 1 : 1] &&
				IMPLIES(level < BLOCK_LEVEL, !realm.copies[0][places[node]]));
		own(exists && !is_closed, original.frame,
		    FRAME_USER_TABLE(level) | FRAME_LINKED | WATCHED_BY_SUBJECT);
	}
	verdict.originals &= count <= ORIGINALS_MAX &&
			     frame_address(ORIGINAL(0).frame) == subject->root &&
			     realm.original_count <= count &&
			     IMPLIES(realm.original_count < count, is_closed && !realm.zone_tables);
}

/* A view is made from its last table to its root. */
static void check_copies(void)
{
	EACH_LEVEL(level) {
		uint32_t before = 0;

		for (uint32_t i = 0; i < ORIGINALS_MAX; i++) {
			uint32_t copy = realm.copies[level][i];

			own(copy, copy, FRAME_REALM);
			verdict.copies &=
				i < realm.original_count
					? IMPLIES(level && before && realm.stage != REALM_CLOSED,
						  copy)
					: !copy;
			before = copy;
		}
	}
}

static void find_zones(void)
{
	for (uint32_t slot = 0; slot < SLOTS; slot++) {
		slot_levels[slot] = 0;
		for (uint32_t i = 0; i < KEEL_ZONES_MAX; i++) {
			struct keel_zone zone = realm.layout.zones[i];

			if (i < realm.layout.zone_count && zone.first <= slot && slot < zone.end)
				slot_levels[slot] = zone.level & 3;
		}
		has_zone[SLOTS + slot] = slot_levels[slot];
	}
	for (size_t node = SLOTS - 1; node > 0; node--)
		has_zone[node] = has_zone[2 * node] || has_zone[2 * node + 1];
}

static void check_tables(void)
{
	verdict = (struct verdict){true, true, true};
	owned = pages_found = zone_tables_found = 0;
	for (uint32_t frame = 0; frame < FRAMES; frame++) {
		entries[0][frame] = shortened(tables[frame][0]);
		entries[1][frame] = shortened(tables[frame][1]);
	}
	find_zones();
	own(true, subject->realm, FRAME_REALM);
	check_originals();
	check_copies();
	for (uint32_t child = 2; child < 2 * SLOTS; child++)
		check_entry(child);
	verdict.frames &= realm.pages == pages_found && realm.zone_tables == zone_tables_found &&
			  IMPLIES(realm.cursor, realm.stage == REALM_CLOSED && !realm.pages);
}

/* Any frame, as it was before the call. */
static uint32_t watched;
static struct {
	uint32_t state;
	uint64_t entries[2];
	bool owned;
} frame_was;

static void start_frames(void)
{
	for (uint32_t frame = 0; frame < FRAMES; frame++) {
		tables[frame] = __CPROVER_allocate(sizeof(uint64_t[2]), false);
		tables[frame][0] = ANY(uint64_t) & ENTRY_BITS;
		tables[frame][1] = ANY(uint64_t) & ENTRY_BITS;
		if (!frame || frame != subject->realm)
			frames[frame] = ANY(uint32_t) & STATE_BITS;
	}
	watched = any_in(0, FRAMES);
}

static void remember_frame(void)
{
	frame_was.state = frames[watched];
	frame_was.entries[0] = tables[watched][0];
	frame_was.entries[1] = tables[watched][1];
	frame_was.owned = owned >> watched & 1;
}

static inline void start_anywhere(void)
{
	start_realm(true);
	start_frames();
	check_tables();
	ASSUME(verdict.originals && verdict.copies && verdict.frames);
	ASSUME(SUBSET(zone_frames, ZONE_FRAMES) && SUBSET(sealed_frames, SEALED_FRAMES));
	remember_frame();
}

static inline void prove_frame(void)
{
	uint32_t old = frame_was.state, new = frames[watched];
	bool is_owned = owned >> watched & 1;
	bool same = tables[watched][0] == frame_was.entries[0] &&
		    tables[watched][1] == frame_was.entries[1];
	bool is_zero = zeroed >> watched & 1;
	bool was_spare = frame_is_table(old) && !(old & FRAME_KERNEL_HALF) &&
			 !desc_is_valid(frame_was.entries[0] | frame_was.entries[1]);
	bool was_free = (old & FRAME_TYPE) == FRAME_FREE && is_zero &&
			IMPLIES(old & FRAME_STALE, flushed_all);
	bool is_spare = new == FRAME_FREE ||
			(frame_is_table(new) && SUBSET(new, FRAME_USER_TABLE(PAGE_LEVEL)));

	if (frame_is_table(old) && old & FRAME_LINKED)
		PROVE(same && SUBSET(old ^ new, WATCHED_BY_SUBJECT) &&
			      (old != new) == (is_owned != frame_was.owned),
		      "the kernel's tables are only watched and left");
	else if (!frame_was.owned && !is_owned)
		PROVE((old == new &&same) || (was_free && new == FRAME_FREE),
		      "no other frame changes");
	else if (!frame_was.owned)
		PROVE(new == FRAME_SEALED ? old == 0 : was_free || was_spare,
		      "L3: the realm takes only a frame that nothing maps or links");
	else if (is_owned)
		PROVE(old == new &&IMPLIES(old == FRAME_SEALED, same), "a frame keeps its use");
	else if (old == FRAME_SEALED)
		PROVE(is_zero && !new &&IMPLIES(realm.cpus_inside, flushed_everywhere),
		      "a page is given back as zeroes, once no TLB has it");
	else
		PROVE(is_zero && is_spare && !realm.cpus_inside,
		      "a table is given back as zeroes, once no CPU walks it");
}

static inline void prove_tables(void)
{
	check_tables();
	PROVE(verdict.originals, "L1: the way to each zone is watched, and ends in a hole");
	PROVE(verdict.copies, "L2, R11: a view is the original, with only the zones that it sees");
	PROVE(verdict.frames, "L3: each of the realm's frames has one use, and is counted");
}

#endif
