// SPDX-License-Identifier: BSD-3-Clause
/* The three functions that write an entry keep the rules. prove_batches.c has their callers. */
#include "rules.h"

#include "calling.h"
#include "services.h"

/* Whether the witness is data, and in the first `size` bytes of these frames. */
static bool has_passed(const struct state *before, phys_t first, uint64_t size)
{
	return (before->words[WITNESS] < FRAME_TYPED) & is_among(followed[WITNESS], first, size);
}

static void offset_holds(uint64_t offset, uint64_t size)
{
	HOLDS(offset == frame_of(offset) && offset <= size, "the loop is at a frame of the leaf");
}

static void only_counts_change(const struct state *before, uint32_t witness)
{
	HOLDS(now.words[WITNESS] == witness, "the frames so far are counted, and no other");
	EACH_FOLLOWED(i)
	{
		uint32_t was = word_in(before, followed[i]);
		uint32_t word = word_in(&now, followed[i]);

		HOLDS_OF(i, was < FRAME_TYPED ? word < FRAME_TYPED : word == was,
			 "only counts change");
	}
}

static void checking_frames(uint64_t leaf, uint32_t table, uint64_t offset);

static void getting_frames(const struct state *before, uint64_t leaf, uint32_t table,
			   uint64_t offset)
{
	only_counts_change(before,
			   before->words[WITNESS] + has_passed(before, desc_address(leaf), offset));
	checking_frames(leaf, table, offset);
}

static void putting_frames(const struct state *before, phys_t first, uint64_t size, uint64_t offset)
{
	offset_holds(offset, size);
	only_counts_change(before, before->words[WITNESS] - has_passed(before, first, offset));
}

static void checking_frames(uint64_t leaf, uint32_t table, uint64_t offset)
{
	uint32_t word = now.words[WITNESS];
	bool readable = !(table & FRAME_KERNEL_HALF) & frame_is_published(word) &
			((leaf & DESC_READ_ONLY) != 0) &
			(monitor.kernel.normal_indices >> (leaf >> DESC_INDEX_SHIFT & 7) & 1);

	offset_holds(offset, level_size(table & FRAME_LEVEL));
	HOLDS(!is_among(followed[WITNESS], desc_address(leaf), offset) | is_unprotected(word) |
		      readable,
	      "the frames so far may be mapped");
}

/* What they promise beyond the invariant. */
static void pinned_entries_stay(void)
{
	struct mapping was = mapping_in(&initial, now.slots[WITNESS_SLOT]);
	struct mapping is = mapping_in(&now, now.slots[WITNESS_SLOT]);
	bool same = is.descriptor == was.descriptor;
	bool guards = maps(was, followed[WITNESS]) & !is_unprotected(initial.words[WITNESS]);

	EACH_FOLLOWED(i)
	{
		HOLDS_OF(i,
			 kind_of(word_in(&now, followed[i])) ==
				 kind_of(word_in(&initial, followed[i])),
			 "no frame changes type");
	}
	HOLDS(same || followed[WITNESS_TABLE] == followed[NAMED], "no other table changes");
	HOLDS(same || !(guards && (was.table & FRAME_KERNEL_HALF)),
	      "R4: a kernel leaf for a protected frame never changes");
	HOLDS(same | !frame_is_table(was.table) | !(was.table & FRAME_FIXED) |
		      (is_link(is) & !(was.descriptor & DESC_VALID)),
	      "R4: a table of the linear map only gains links");
}

#include "frame.c"
#include "table.c"

bool services_entry_is_pinned(const uint64_t *slot, uint32_t table)
{
	services_entry_changed(slot, table);
	return ANY_BOOL();
}

void services_entry_changed(const uint64_t *slot, uint32_t table)
{
	PROVE((table & FRAME_WATCHED) &&
		      word_in(&now, frame_of(slot_behind(slot))) == (table | FRAME_BUSY),
	      "a service is told only of a table that is watched, and locked");
}

/* Any slot of any table, in any state that keeps the rules, with the table then locked. */
static uint64_t *lock_any_table(uint32_t *table)
{
	model_start(ANY(phys_t));
	assume_rules();
	ASSUME(frame_of(now.slots[CURSOR]) == followed[NAMED]);
	ASSUMING(slot_holds(now.slots[CURSOR]));
	*table = word_in(&now, followed[NAMED]);
	ASSUME(frame_is_table(*table));
	model_set_word(followed[NAMED], *table | FRAME_BUSY);
	return arch_memory(now.slots[CURSOR]);
}

static void unlock_table(uint32_t table, bool refused)
{
	HOLDS(word_in(&now, followed[NAMED]) == (table | FRAME_BUSY), "the table stays locked");
	model_set_word(followed[NAMED], table);
	keeps(&initial, WORDS | NEXT_SLOT | ENTRIES);
	HOLDS(!refused || (now.words[WITNESS] == initial.words[WITNESS] &&
			   now.entries[WITNESS_SLOT] == initial.entries[WITNESS_SLOT]),
	      "a refusal changes nothing");
	pinned_entries_stay();
	rules_hold();
}

void prove_update(void)
{
	uint32_t table;
	uint64_t *slot = lock_any_table(&table);
	enum keel_status status = update(slot, ANY(uint64_t), table);

	PROVE((uint32_t)KEEL_RULE(status) < KEEL_RULES, "a refusal names a rule");
	unlock_table(table, status != KEEL_OK);
	REACHABLE(now.leaves > initial.leaves && (table & FRAME_LEVEL) == BLOCK_LEVEL,
		  "a block is mapped");
	REACHABLE(now.links < initial.links, "a table is unlinked");
	REACHABLE(status == KEEL_TABLE_ACCESS, "a leaf for a table is refused");
}

void prove_update_user_page(void)
{
	uint32_t table;
	uint64_t *slot = lock_any_table(&table);

	ASSUME(table == USER_PAGES);

	uint64_t descriptor = ANY(uint64_t);
	bool done = update_user_page(frame_table(), slot, descriptor);

	PROVE(done || descriptor, "clearing a user page cannot fail");
	unlock_table(table, !done);
	REACHABLE(now.leaves > initial.leaves, "a page is mapped");
	REACHABLE(!done, "an entry is left to the full path");
}

void prove_flip_user_page(void)
{
	uint32_t table;
	uint64_t *slot = lock_any_table(&table);
	uint64_t bits = ANY(uint64_t);

	ASSUME(table == USER_PAGES && may_flip(bits));

	bool done = flip_user_page(frame_table(), slot, bits);

	unlock_table(table, !done);
	REACHABLE(now.entries[WITNESS_SLOT] != initial.entries[WITNESS_SLOT], "bits are flipped");
	REACHABLE(!done, "an entry is left to the full path");
}

/* A space's link to its root, as prove_spaces.c assumes of it. */
void prove_root_link(void)
{
	phys_t root = frame_of(ANY(phys_t));

	model_start(root);
	assume_rules();

	uint32_t was = word_in(&now, root) & (FRAME_TYPE | FRAME_LINKED);
	bool dropping = was == (FRAME_USER_TABLE(ROOT_LEVEL) | FRAME_LINKED) && ANY_BOOL();
	enum keel_status status = KEEL_OK;

	if (dropping)
		table_unlink(root);
	else
		status = table_link(root, FRAME_USER_TABLE(ROOT_LEVEL));
	PROVE(dropping || (status == KEEL_OK) == (was == FRAME_USER_TABLE(ROOT_LEVEL)),
	      "R3: only an unlinked user root becomes a space's");
	PROVE(status == KEEL_OK || KEEL_RULE(status) == 2, "a refusal names R2");
	keeps(&initial, WORDS);
	if (status == KEEL_OK && root == followed[WITNESS])
		now.links = dropping ? now.links - 1 : now.links + 1;
	pinned_entries_stay();
	rules_hold();
	REACHABLE(now.links > initial.links, "a root is linked");
	REACHABLE(now.links < initial.links, "a root is unlinked");
}
