// SPDX-License-Identifier: BSD-3-Clause
/* Making each level's copies of the kernel's tables, and keeping them in step (L1 and L2). */
#include "realm.h"
#include "services.h"

const struct keel_zone *zone_within(const struct realm *realm, uint32_t first, uint32_t count)
{
	for (uint32_t i = 0; i < realm->layout.zone_count; i++) {
		const struct keel_zone *zone = &realm->layout.zones[i];

		if (zone->end > first)
			return zone->first < first + count ? zone : NULL;
	}
	return NULL;
}

uint32_t first_valid(const uint64_t *entries, uint32_t index, uint32_t end)
{
	/* Nearly all are empty, and a program's start pays for this. */
	for (const uint64_t *four = &entries[index < end ? index : 0];
	     index + 4 <= end && !((four[0] | four[1] | four[2] | four[3]) & DESC_VALID); four += 4)
		index += 4;
	while (index < end && !(entries[index] & DESC_VALID))
		index++;
	return index;
}

/* It is a table for as long as the space, or a link that L1 pins, leads to it. */
static uint32_t lock_original(const struct original *original)
{
	return frame_lock(frame_word(frame_address(original->frame)), FRAME_TABLE, FRAME_TABLE);
}

static void unlock_original(const struct original *original, uint32_t state)
{
	frame_unlock(frame_word(frame_address(original->frame)), state);
}

static void watch(struct realm *realm, const struct space *space, struct original original)
{
	uint32_t owner = (uint32_t)(space - monitor.spaces) << FRAME_WATCHER_SHIFT;

	realm->originals[realm->original_count++] = original;
	unlock_original(&original, lock_original(&original) | FRAME_WATCHED | owner);
}

void views_unwatch(const struct realm *realm)
{
	for (uint32_t i = realm->original_count; i-- > 0;) {
		const struct original *original = &realm->originals[i];

		unlock_original(original, lock_original(original) & (FRAME_TYPE | FRAME_LINKED));
	}
}

/* The table is watched already, so these entries are pinned. */
static enum keel_status watch_below(struct realm *realm, const struct space *space, uint32_t parent,
				    const struct keel_zone *zone)
{
	const struct original *table = &realm->originals[parent];
	const uint64_t *entries = entries_of(table->frame);
	uint32_t step = slots_per_entry(table->level);
	uint32_t first = zone->first > table->first ? (zone->first - table->first) / step : 0;
	uint32_t end = zone->end > table->first ? (zone->end - table->first - 1) / step + 1 : 0;

	end = end < TABLE_SLOTS ? end : TABLE_SLOTS;
	if (table->level == BLOCK_LEVEL)
		return first_valid(entries, first, end) < end ? KEEL_ZONE_IN_USE : KEEL_OK;
	for (uint32_t i = first; i < end; i++) {
		uint64_t entry = entries[i];

		if (!desc_is_link(entry, table->level))
			return KEEL_NOT_A_TABLE;
		/* The zone before this one may have ended under the same link. */
		if (realm->originals[realm->original_count - 1].frame ==
		    frame_number(desc_address(entry)))
			continue;
		if (realm->original_count == ORIGINALS_MAX)
			return KEEL_TOO_SCATTERED;
		watch(realm, space,
		      (struct original){frame_number(desc_address(entry)), table->first + i * step,
					table->level + 1, (uint8_t)parent});
	}
	return KEEL_OK;
}

enum keel_status views_watch(struct realm *realm, const struct space *space)
{
	enum keel_status status = KEEL_OK;

	watch(realm, space, (struct original){frame_number(space->root), 0, ROOT_LEVEL, 0});
	/* The array is its own work list. */
	for (uint32_t i = 0; i < realm->original_count; i++) {
		for (uint32_t z = 0; z < realm->layout.zone_count && status == KEEL_OK; z++)
			status = watch_below(realm, space, i, &realm->layout.zones[z]);
	}
	return status;
}

struct place {
	const struct realm *realm;
	uint32_t original;
	uint32_t index;
};

/* The caller has the table locked, so its realm cannot close. */
static struct place place_of(const uint64_t *slot, uint32_t table)
{
	const struct realm *realm = realm_of(&monitor.spaces[FRAME_WATCHER(table)]);

	for (uint32_t i = 0; i < ORIGINALS_MAX; i++) {
		uintptr_t offset =
			(uintptr_t)slot - (uintptr_t)entries_of(realm->originals[i].frame);

		if (offset < PAGE_SIZE)
			return (struct place){realm, i, (uint32_t)(offset / sizeof(*slot))};
	}
	arch_stop("a watched table is not its realm's", table);
}

NOINLINE bool services_entry_is_pinned(const uint64_t *slot, uint32_t table)
{
	struct place place = place_of(slot, table);
	uint32_t step = slots_per_entry(table & FRAME_LEVEL);

	return zone_within(place.realm,
			   place.realm->originals[place.original].first + place.index * step, step);
}

NOINLINE void services_entry_changed(const uint64_t *slot, uint32_t table)
{
	struct place place = place_of(slot, table);

	for (uint32_t level = 1; level < KEEL_LEVELS; level++) {
		uint32_t copy = place.realm->copies[level][place.original];

		if (copy)
			STORE(&entries_of(copy)[place.index], LOAD(slot));
	}
}

static void link_children(const struct realm *realm, uint32_t level, uint32_t parent,
			  uint64_t *copy)
{
	for (uint32_t i = parent + 1; i < realm->original_count; i++) {
		const struct original *child = &realm->originals[i];
		uint32_t index = child->first / slots_per_entry(child->level - 1U) % TABLE_SLOTS;

		if (child->parent == parent)
			STORE(&copy[index], frame_address(realm->copies[level][i]) | DESC_LINK);
	}
}

static void link_zones(const struct realm *realm, uint32_t level, uint32_t original, uint64_t *copy)
{
	const uint64_t *links = entries_of(realm->copies[0][original]);

	for (uint32_t i = 0; (i = first_valid(links, i, TABLE_SLOTS)) < TABLE_SLOTS; i++) {
		if (sees(realm, level,
			 zone_within(realm, realm->originals[original].first + i, 1)->level))
			STORE(&copy[i], links[i]);
	}
}

/* Copies one table, children first, so a view that has a root is whole. Asks for the next one. */
struct reply views_grow(struct realm *realm, phys_t table, uint64_t level)
{
	uint32_t next = realm->original_count - 1;

	if (!is_upper_level(realm, level))
		return reply_with(KEEL_BAD_ARGUMENT);
	if (realm->copies[level][0])
		return reply_with(table ? KEEL_WRONG_STAGE : KEEL_OK);
	while (realm->copies[level][next])
		next--;

	const struct original *original = &realm->originals[next];

	if (!table)
		return needs_table(original->level);

	enum keel_status status = borrow_table(table, original->level);

	if (status != KEEL_OK)
		return reply_with(status);

	uint32_t state = lock_original(original);
	const uint64_t *entries = entries_of(original->frame);
	uint64_t *copy = arch_memory(table);

#pragma GCC unroll 8
	for (uint32_t i = 0; i < TABLE_SLOTS; i++)
		STORE(&copy[i], entries[i]);
	if (original->level < BLOCK_LEVEL)
		link_children(realm, (uint32_t)level, next, copy);
	else if (realm->copies[0][next])
		link_zones(realm, (uint32_t)level, next, copy);
	realm->copies[level][next] = frame_number(table);
	unlock_original(original, state);
	return next ? needs_table(realm->originals[next - 1].level) : reply_ok(0);
}
