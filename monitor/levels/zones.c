// SPDX-License-Identifier: BSD-3-Clause
/* The zones' own tables, which the views share, and the sealed frames in them (L3). */
#include "entry.h"
#include "realm.h"

struct spot {
	const struct keel_zone *zone; /* NULL if the address is in none */
	uint32_t original;	      /* at BLOCK_LEVEL */
	uint64_t *link;		      /* in row 0's table; NULL until there is that table */
	uint64_t *leaf;		      /* NULL until there is a table for it */
};

static struct spot spot_at(const struct realm *realm, uint64_t address)
{
	uint32_t slot = (uint32_t)(address >> KEEL_SLOT_SHIFT);
	struct spot spot = {.original = realm->original_count - 1};

	if (address < level_size(ROOT_LEVEL) * TABLE_SLOTS)
		spot.zone = zone_within(realm, slot, 1);
	if (!spot.zone)
		return spot;
	/* The tables at BLOCK_LEVEL come last and in order, and one of them covers every zone's
	 * slot. */
	while (realm->originals[spot.original].first > slot)
		spot.original--;
	if (realm->copies[0][spot.original])
		spot.link = &entries_of(realm->copies[0][spot.original])[slot % TABLE_SLOTS];
	if (spot.link && (*spot.link & DESC_VALID))
		spot.leaf = (uint64_t *)arch_memory(desc_address(*spot.link)) +
			    slot_index(address, PAGE_LEVEL);
	return spot;
}

static bool is_within_reach(const struct cpu *cpu, const struct space *space, struct spot spot)
{
	return cpu->space == space && sees(realm_of(space), cpu->level, spot.zone->level);
}

struct reply zones_grow(struct realm *realm, phys_t table, uint64_t address)
{
	struct spot spot = spot_at(realm, address);

	if (!spot.zone || spot.leaf)
		return reply_with(KEEL_BAD_ARGUMENT);

	enum keel_status status = borrow_table(table, spot.link ? PAGE_LEVEL : BLOCK_LEVEL);

	if (status != KEEL_OK)
		return reply_with(status);
	if (!spot.link) {
		realm->copies[0][spot.original] = frame_number(table);
		return reply_ok(0);
	}
	*spot.link = table | DESC_LINK;
	realm->zone_tables++;
	for (uint32_t level = 1; level < KEEL_LEVELS; level++) {
		uint32_t copy = realm->copies[level][spot.original];

		if (copy && sees(realm, level, spot.zone->level))
			STORE(&entries_of(copy)[slot_index(address, BLOCK_LEVEL)], *spot.link);
	}
	return reply_ok(0);
}

/* Returns 1 if it has taken the frame, and 0 if the address has one already. */
static struct reply add_page(const struct cpu *cpu, const struct space *space, uint64_t address,
			     uint64_t leaf)
{
	struct realm *realm = realm_of(space);

	if (!realm || realm->stage == REALM_CLOSED)
		return reply_with(KEEL_WRONG_STAGE);

	struct spot spot = spot_at(realm, address);
	bool sealed = realm->stage == REALM_SEALED;

	if (!spot.zone)
		return reply_with(KEEL_BAD_ARGUMENT);
	if (sealed && !is_within_reach(cpu, space, spot))
		return reply_with(KEEL_ABOVE_LEVEL);
	if (spot.leaf && (*spot.leaf & DESC_VALID))
		return reply_ok(0);
	if (!is_plain_user_page(leaf) || !leaf_is_cached(leaf))
		return reply_with(KEEL_UNKNOWN_BITS);
	if (sealed && !(leaf & DESC_USER_NO_EXEC))
		return reply_with(KEEL_SEALED_RANGE);
	if (!spot.leaf)
		return needs_table(spot.link ? PAGE_LEVEL : BLOCK_LEVEL);

	uint32_t *word = frame_word(desc_address(leaf));

	if (frame_lock(word, ~FRAME_BUSY, 0) == FRAME_BUSY)
		return reply_with(KEEL_FRAME_IN_USE);
	frame_unlock(word, FRAME_SEALED);
	STORE(spot.leaf, leaf);
	realm->pages++;
	return reply_ok(1);
}

/* While the realm is open, only its own level may drop a page, and only one that it could clear. */
struct reply zones_drop_page(struct cpu *cpu, const struct space *space, uint64_t address)
{
	struct realm *realm = realm_of(space);
	bool open = realm->stage != REALM_CLOSED;

	if (!open && !realm->pages)
		return reply_ok(0); /* and its tables may be gone */

	struct spot spot = spot_at(realm, address);

	if (!spot.zone)
		return reply_with(KEEL_BAD_ARGUMENT);
	if (open && !is_within_reach(cpu, space, spot))
		return reply_with(KEEL_ABOVE_LEVEL);
	if (!spot.leaf || !(*spot.leaf & DESC_VALID))
		return reply_ok(0);
	if (open && (*spot.leaf & DESC_READ_ONLY))
		return reply_with(KEEL_SEALED_RANGE);

	phys_t frame = desc_address(*spot.leaf);

	STORE(spot.leaf, 0);
	if (realm->cpus_inside) {
		cpu->counters[KEEL_COUNTER_TLB_INVALIDATIONS]++;
		arch_flush_asid(space->asid);
	}
	arch_zero_frame(frame);
	frame_unlock(frame_word(frame), 0);
	realm->pages--;
	return reply_ok(frame_number(frame));
}

/* The realm is closed, and has a table left. */
struct reply zones_return_table(struct realm *realm)
{
	for (;;) {
		uint32_t original = realm->cursor / TABLE_SLOTS;
		uint32_t list = realm->copies[0][original];
		uint32_t index = list ? first_valid(entries_of(list), realm->cursor % TABLE_SLOTS,
						    TABLE_SLOTS)
				      : TABLE_SLOTS;

		realm->cursor = original * TABLE_SLOTS + index;
		if (index < TABLE_SLOTS) {
			uint32_t table = frame_number(desc_address(entries_of(list)[index]));

			realm->cursor++;
			realm->zone_tables--;
			return return_table(&table, PAGE_LEVEL);
		}
	}
}

NOINLINE struct reply levels_seal_page(struct cpu *cpu, uint64_t id, uint64_t address,
				       uint64_t leaf)
{
	struct space *space = space_hold(id);
	struct reply reply = reply_with(KEEL_NO_SUCH_SPACE);

	if (space) {
		spin_lock(&space->realm_lock);
		reply = add_page(cpu, space, address, leaf);
		spin_unlock(&space->realm_lock);
		space_release(space);
	}
	return realm_refuse(cpu, reply, address, leaf);
}
