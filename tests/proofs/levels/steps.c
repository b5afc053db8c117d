// SPDX-License-Identifier: BSD-3-Clause
/* The calls that change the tables of a realm which exists. */
#include "tables.h"

static void prove_step(void)
{
	if (subject->realm)
		prove_tables();
	else
		owned = 0; /* so prove_frame() shows that none is kept */
	prove_frame();
	prove_realm();
	prove_same_claims();
	prove_same_leases();
}

static bool is_within_level(uint64_t address)
{
	uint64_t slot = address >> KEEL_SLOT_SHIFT;

	return caller.space == subject && slot < SLOTS &&
	       sees(&realm, caller.level, slot_levels[slot]);
}

void prove_seal_page(void)
{
	start_anywhere();

	uint64_t address = ANY(uint64_t), leaf = ANY(uint64_t);

	levels_seal_page(&caller, ANY(uint64_t), address, leaf);
	prove_step();
	ASSUME(realm.pages != was.pages);
	PROVE(leaf_check_bits(leaf, FRAME_USER_TABLE(PAGE_LEVEL)) == KEEL_OK,
	      "R5: a sealed leaf is a user's");
	PROVE(realm.stage == REALM_FILLING ||
		      (is_within_level(address) && leaf & DESC_USER_NO_EXEC),
	      "R11: after the seal a level gets only data, and only from a CPU that sees it");
	REACHABLE(realm.stage == REALM_SEALED, "a page joins a sealed realm");
}

void prove_drop_page(void)
{
	start_anywhere();

	uint64_t address = ANY(uint64_t);

	levels_call(&caller, STEP(DROP_PAGE), address, ANY(uint64_t));
	prove_step();
	ASSUME(realm.pages != was.pages);
	PROVE(realm.stage == REALM_CLOSED || is_within_level(address),
	      "R11: only a CPU that sees a page drops it");
	REACHABLE(realm.cpus_inside, "a page is dropped while a CPU is in a view");
}

void prove_grow_zone(void)
{
	start_anywhere();
	CALL(GROW_ZONE);
	prove_step();
	REACHABLE(realm.zone_tables > was.zone_tables && realm.cpus_inside,
		  "a zone grows in a live view");
}

void prove_grow_view(void)
{
	start_anywhere();
	CALL(GROW_VIEW);
	prove_step();
	REACHABLE(realm.copies[1][0] && !was.copies[1][0] && realm.pages, "a view gets its root");
}

void prove_ending(void)
{
	start_anywhere();
	if (ANY_BOOL())
		CALL(DISMANTLE);
	else if (ANY_BOOL())
		CALL(CLOSE);
	else
		CALL(SEAL);
	prove_step();
	REACHABLE(realm.stage == REALM_CLOSED && was.stage != REALM_CLOSED, "a realm closes");
	REACHABLE(realm.zone_tables < was.zone_tables, "a zone's table is given back");
	REACHABLE(!subject->realm, "the last frame is given back");
}

/* As store() in core/table.c writes an entry of a watched table. */
void prove_watching(void)
{
	start_anywhere();
	ASSUME(frame_was.owned && frame_was.state & FRAME_WATCHED);

	uint64_t *slot = &tables[watched][ANY_BOOL()];

	ASSUME(!services_entry_is_pinned(slot, frame_was.state));
	*slot = ANY(uint64_t) & ENTRY_BITS;
	services_entry_changed(slot, frame_was.state);
	prove_tables();
	REACHABLE(realm.cpus_inside && realm.pages, "the kernel changes an entry beside a zone");
}

/* As the MMU walks. Returns the entry for the slot, or the one above it that is no link. */
static uint64_t walk(phys_t root, uint32_t slot)
{
	uint64_t entry = root | DESC_LINK;

	for (uint32_t level = ROOT_LEVEL; level <= BLOCK_LEVEL; level++) {
		if ((entry & DESC_LINK) == DESC_LINK)
			entry = entry_in(desc_address(entry) >> PAGE_SHIFT,
					 slot >> (BLOCK_LEVEL - level) & 1);
	}
	return entry;
}

void prove_hidden(void)
{
	start_anywhere();
	ASSUME(caller.space == subject && realm.stage != REALM_CLOSED);

	uint32_t slot = any_in(0, SLOTS);
	uint64_t entry = walk(loaded_root, slot);

	PROVE(sees(&realm, caller.level, slot_levels[slot]) || !desc_is_valid(entry),
	      "R11: a CPU maps nothing in a zone that its level does not see");
	PROVE(slot_levels[slot] || entry == walk(subject->root, slot),
	      "outside the zones it maps what the kernel does");
	REACHABLE(slot_levels[slot] && desc_is_valid(entry), "a zone is mapped");
}
