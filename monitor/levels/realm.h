/* SPDX-License-Identifier: BSD-3-Clause */
/*
 * A realm is a space's levels. Its zones are holes in the kernel's tables, which serve level 0.
 * Each other level has a view: copies of the tables on the way to the zones, with the holes that it
 * sees filled in. These hold whenever no call is running:
 *
 *   L1  No entry of the kernel's that covers part of a zone changes, and those in a zone are empty.
 *   L2  A copy equals its original in every other entry.
 *   L3  A sealed frame has one leaf, in one zone's table, and no mapping else but the linear map's.
 *   L4  Only a CPU that is in a view has TLB entries from it.
 *
 * Lock order: the space's realm_lock, then one table or the published page, then the log.
 */
#ifndef LEVELS_REALM_H
#define LEVELS_REALM_H

#include "frame.h"
#include "levels.h"
#include "space.h"

#define ORIGINALS_MAX 24

/* One of the kernel's tables on the way to a zone. A parent comes before its children. */
struct original {
	uint32_t frame; /* here and below, a frame's number; 0 is none */
	uint32_t first; /* the first slot that it translates */
	uint8_t level;
	uint8_t parent;
};

struct challenge {
	uint64_t number; /* 0 if none is open */
	uint64_t deadline;
	uint32_t approved_ms;
};

enum realm_stage {
	REALM_FILLING, /* the kernel may add any page, and no level can be entered */
	REALM_SEALED,
	REALM_CLOSED, /* no level can be entered again */
};

/* Lies in a frame from the pool. */
struct realm {
	enum realm_stage stage;
	uint32_t cpus_inside;
	uint32_t pages;
	uint32_t zone_tables;
	uint32_t cursor; /* of the dismantling */
	uint32_t original_count;
	uint32_t claims[KEEL_LEVELS];
	uint32_t lease_numbers[KEEL_LEVELS];
	uint64_t lease_ends[KEEL_LEVELS];
	struct challenge challenges[KEEL_LEVELS];
	struct keel_layout layout;
	struct original originals[ORIGINALS_MAX];
	/*
	 * Each level's copy of each original; the original's lock covers the column. Level 0 needs
	 * none, so its row has tables that no CPU walks, with the links to every zone's tables.
	 */
	uint32_t copies[KEEL_LEVELS][ORIGINALS_MAX];
};

extern struct keel_levels *published_levels;

static inline phys_t frame_address(uint32_t number)
{
	return (phys_t)number << PAGE_SHIFT;
}

static inline uint32_t frame_number(phys_t address)
{
	return (uint32_t)(address >> PAGE_SHIFT);
}

static inline uint64_t *entries_of(uint32_t frame)
{
	return arch_memory(frame_address(frame));
}

static inline struct realm *realm_of(const struct space *space)
{
	return space->realm ? arch_memory(frame_address(space->realm)) : NULL;
}

static inline bool sees(const struct realm *realm, uint32_t level, uint32_t other)
{
	return realm->layout.sees[level] >> other & 1;
}

/* Whether the order has this level, and it is above 0. */
static inline bool is_upper_level(const struct realm *realm, uint64_t level)
{
	return level - 1 < KEEL_LEVELS - 1 && realm->layout.sees[level];
}

/* How many slots one entry of a table at this level translates. */
static inline uint32_t slots_per_entry(unsigned int level)
{
	return (uint32_t)(level_size(level) >> KEEL_SLOT_SHIFT);
}

static inline struct reply needs_table(unsigned int level)
{
	return (struct reply){KEEL_NEEDS_TABLE, level};
}

/* What takes a realm, or a space that is const, needs the space's realm_lock. */

/* realm.c */
struct reply realm_refuse(struct cpu *cpu, struct reply reply, uint64_t address, uint64_t detail);
MUST_USE enum keel_status borrow_table(phys_t table, unsigned int level);
struct reply return_table(uint32_t *frame, unsigned int level);

/* views.c */
/* The index of the first valid entry from `index` on, or at least `end`. */
uint32_t first_valid(const uint64_t *entries, uint32_t index, uint32_t end);
const struct keel_zone *zone_within(const struct realm *realm, uint32_t first, uint32_t count);
MUST_USE enum keel_status views_watch(struct realm *realm, const struct space *space);
void views_unwatch(const struct realm *realm);
struct reply views_grow(struct realm *realm, phys_t table, uint64_t level);

/* zones.c */
struct reply zones_grow(struct realm *realm, phys_t table, uint64_t address);
struct reply zones_drop_page(struct cpu *cpu, const struct space *space, uint64_t address);
struct reply zones_return_table(struct realm *realm);

/* leases.c */
struct reply leases_start(phys_t nonce, uint64_t ticks_per_ms);
struct reply leases_challenge(const struct space *space, phys_t buffer, uint64_t level);
struct reply leases_approve(const struct cpu *cpu, const struct space *space, phys_t buffer);
struct reply leases_redeem(struct space *space, phys_t buffer);
void leases_end(struct realm *realm);
/* Whether a lease lets the level be entered now. Either way it is counted. */
MUST_USE bool leases_admit(const struct realm *realm, uint32_t level);

#endif
