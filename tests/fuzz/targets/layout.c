// SPDX-License-Identifier: BSD-3-Clause
/* The monitor's check of a realm's layout, and its use of one that passes. */
#include <string.h>

#include "../../levels/machine.h"
#include "audit.h"
#include "fuzz.h"

#define NAME_CHARACTERS "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789._-"
#define SLOTS_IN_A_HALF (BIT(48) / BLOCK)

void fuzz_set_up(void)
{
	boot_with(KEEL_AUTHORITY_DOMAIN);
	offer_seed(&good_layout, sizeof(good_layout));
	keep_ram();
}

static bool is_name(const char *name)
{
	size_t length = strnlen(name, KEEL_REALM_SIZE);
	bool sound = length > 0 && length < KEEL_REALM_SIZE;

	for (size_t i = 0; i < KEEL_REALM_SIZE; i++)
		sound &= i < length ? strchr(NAME_CHARACTERS, name[i]) != NULL : !name[i];
	return sound;
}

static bool is_order(const uint16_t *sees)
{
	bool sound = sees[0];

	for (unsigned int i = 0; i < KEEL_LEVELS * KEEL_LEVELS; i++) {
		unsigned int a = i / KEEL_LEVELS, b = i % KEEL_LEVELS;

		if (!(sees[a] & BIT(b)))
			continue;
		sound &= (sees[a] & BIT(a)) && (sees[b] & BIT(b)) && (sees[a] & BIT(0));
		sound &= a == b || !(sees[b] & BIT(a));
		sound &= (sees[a] | sees[b]) == sees[a];
	}
	return sound;
}

static bool is_sound(const struct keel_layout *layout)
{
	bool sound = is_name(layout->realm) && is_order(layout->sees) &&
		     layout->zone_count <= KEEL_ZONES_MAX;

	for (const struct keel_zone *zone = layout->zones;
	     sound && zone < layout->zones + layout->zone_count; zone++)
		sound = zone->first < zone->end && zone->end <= SLOTS_IN_A_HALF &&
			(zone == layout->zones || zone[-1].end <= zone->first) && zone->level > 0 &&
			zone->level < KEEL_LEVELS && layout->sees[zone->level];
	return sound;
}

/* Seals the last page of each zone, and looks for those pages from one level. */
static void use(const struct keel_layout *layout, uint64_t space, uint32_t level)
{
	for (uint32_t i = 0; i < layout->zone_count; i++)
		EXPECT_EQ(OK(seal_page(0, space, layout->zones[i].end * BLOCK - PAGES(1),
				       page(SEALABLE + PAGES(i), USER_RW))),
			  1);
	OK(step(0, SEAL, space, 0, 0));
	if (level) {
		struct keel_ticket ticket = ticket_for(0, space, level, 1);

		OK(redeem(0, space, &ticket));
		OK(enter(0, level, KEEL_ENTER_LEASED, 0));
	}
	for (uint32_t i = 0; i < layout->zone_count; i++) {
		bool seen = translate(host.cpus[0].root, layout->zones[i].end * BLOCK - PAGES(1));

		if (seen != (layout->sees[level] >> layout->zones[i].level & 1))
			test_fail("R11: level %u has the wrong view of zone %u", level, i);
	}
}

void fuzz_one(const uint8_t *bytes, size_t size)
{
	struct keel_layout layout;
	uint32_t level = hash_of(bytes, size) % KEEL_LEVELS;

	read_input(&layout, sizeof(layout), bytes, size);

	uintptr_t status = begin(0, &layout).status;

	if ((status == KEEL_BAD_LAYOUT) == is_sound(&layout))
		test_fail("R11: the monitor misjudges a layout, with status %#x", (int)status);
	if (status != KEEL_OK)
		return;
	while (!layout.sees[level])
		level--;
	use(&layout, subjects[0].space, level);
	EXPECT_EQ(audit_tables().disagreements, 0);
}
