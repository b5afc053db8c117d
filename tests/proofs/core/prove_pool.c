// SPDX-License-Identifier: BSD-3-Clause
/* The calls that change a frame's type. */
#include "rules.h"

#include "calling.h"

static size_t index_of(phys_t slot)
{
	return (slot & (PAGE_SIZE - 1)) >> 3;
}

static size_t witness_index(void)
{
	return index_of(now.slots[WITNESS_SLOT]);
}

/* Each of the first `done` frames has kept the bits `kept` of its word, and gained `added`. */
static void rewriting(const struct state *before, phys_t first, uint64_t done, uint64_t count,
		      uint32_t kept, uint32_t added)
{
	HOLDS(done <= count, "the loop is within the frames");
	EACH_FOLLOWED(i)
	{
		uint32_t was = before->words[i];
		uint32_t word = is_among(followed[i], first, done << PAGE_SHIFT)
					? (was & kept) | added
					: was;

		HOLDS_OF(i, now.words[i] == word, "the frames so far have changed, and no other");
	}
}

static void locking(const struct state *before, phys_t first, uint64_t done, uint64_t count,
		    uint32_t mask, uint32_t wanted)
{
	rewriting(before, first, done, count, UINT32_MAX, FRAME_BUSY);
	EACH_FOLLOWED(i)
	{
		uint32_t was = before->words[i] & (mask | FRAME_BUSY);

		HOLDS_OF(i, !is_among(followed[i], first, done << PAGE_SHIFT) || was == wanted,
			 "the frames so far were in the wanted state");
	}
}

static void unlocking(const struct state *before, phys_t first, uint64_t done, uint64_t count)
{
	rewriting(before, first, done, count, ~FRAME_BUSY, 0);
}

/* The slot's place in a run from `first`, or a large number. */
static uint64_t place_among(phys_t slot, phys_t first)
{
	return frame_of(slot) == frame_of(first) ? (uint64_t)index_of(slot) - index_of(first)
						 : NOWHERE;
}

static void finding(const uint64_t *slots, phys_t first, uint64_t done, uint64_t count)
{
	phys_t first_slot = slot_behind(slots);

	HOLDS(done <= count, "the loop is within the leaves");
	EACH_FOLLOWED_SLOT(i)
	{
		uint64_t place = place_among(now.slots[i], first_slot);
		uint64_t leaf = now.entries[i];
		phys_t frame = align_down(first, BLOCK_SIZE) |
			       ((first + (place << PAGE_SHIFT)) & (BLOCK_SIZE - 1));

		HOLDS(place >= done || now.slots[i] == NOWHERE ||
			      (leaf & (DESC_ADDRESS | DESC_VALID)) == (frame | DESC_VALID),
		      "the leaves so far map the frames");
	}
}

static void protecting(const struct state *before, const uint64_t *slots, uint64_t done,
		       uint64_t count, bool joining)
{
	phys_t first_slot = slot_behind(slots);

	HOLDS(done <= count, "the loop is within the leaves");
	HOLDS(now.leaves == before->leaves && now.links == before->links, "no count changes");
	HOLDS(joining || !is_link(now.stale), "R2: no walker holds a frame that leaves the pool");
	EACH_FOLLOWED_SLOT(i)
	{
		uint64_t was = before->entries[i];
		uint64_t made = joining ? was | DESC_READ_ONLY : was & ~DESC_READ_ONLY;

		HOLDS(now.slots[i] == NOWHERE ||
			      now.entries[i] ==
				      (place_among(now.slots[i], first_slot) < done ? made : was),
		      "the leaves so far have changed, and no other");
	}
}

static void no_walker_holds_named(void)
{
	HOLDS(followed[WITNESS] != followed[NAMED] || !links_to(now.stale, followed[WITNESS]),
	      "R2: a frame that was a table is rewritten only after a flush");
}

static void splitting(uint64_t first_page, uint64_t done)
{
	uint64_t i = witness_index();

	no_walker_holds_named();
	HOLDS(done <= TABLE_SLOTS && (i >= done || plain[i] == (first_page | i << PAGE_SHIFT)),
	      "the pages so far follow on");
}

static void witness_is_plain(void)
{
	HOLDS(followed[WITNESS_TABLE] != followed[NAMED] ||
		      plain[witness_index()] == now.entries[WITNESS_SLOT],
	      "the frame is only read");
}

static void scanning(size_t done, uint64_t bits)
{
	witness_is_plain();
	HOLDS(done <= TABLE_SLOTS && (witness_index() >= done || !(plain[witness_index()] & ~bits)),
	      "every entry so far is seen");
}

#include "frame.c"
#include "pool.c"

static struct mapping witness_in(const struct state *state)
{
	return mapping_in(state, now.slots[WITNESS_SLOT]);
}

static void ends_well(enum keel_status status)
{
	HOLDS(status == KEEL_OK || (now.words[WITNESS] == initial.words[WITNESS] &&
				    now.entries[WITNESS_SLOT] == initial.entries[WITNESS_SLOT]),
	      "a refusal changes nothing");
	keeps(&initial, WORDS | NEXT_SLOT | ENTRIES);
	rules_hold();
}

/* Only the named frame changes type. */
static void others_keep_their_words(void)
{
	EACH_FOLLOWED(i)
	{
		HOLDS_OF(i, followed[i] == followed[NAMED] || now.words[i] == initial.words[i],
			 "no other frame changes");
	}
}

#ifdef FOLLOWS_PATH
#define BLOCK_SLOT (now.slots[PATH_SLOT + BLOCK_LEVEL])

static bool witness_is_in_block(void)
{
	return align_down(followed[WITNESS] ^ followed[NAMED], BLOCK_SIZE) == 0;
}

static phys_t slot_at(phys_t table, phys_t frame, unsigned int level)
{
	uint64_t address = frame + monitor.kernel.linear_offset;

	return table | (address >> level_shift(level) & (TABLE_SLOTS - 1)) << 3;
}

/* Follows the tables that the MMU would walk for the named frame's address in the linear map. */
static void follow_path(void)
{
	phys_t table = monitor.kernel.root;

	for (unsigned int level = 0; level < PAGE_LEVEL; level++)
		followed[PATH + level] = now.slots[PATH_SLOT + level] = NOWHERE;
	for (unsigned int level = ROOT_LEVEL; level < PAGE_LEVEL; level++) {
		phys_t slot = table == NOWHERE ? NOWHERE : slot_at(table, followed[NAMED], level);

		followed[PATH + level] = table;
		now.slots[PATH_SLOT + level] = slot;

		struct mapping step = mapping_in(&now, slot);

		table = slot != NOWHERE && is_link(step) ? desc_address(step.descriptor) : NOWHERE;
	}
	followed[PATH + PAGE_LEVEL] = table;
}

/* What `linear_slot` means: that walk's last slot, if it maps the frame from a fixed table. */
static void assume_linear_map(void)
{
	struct mapping block = mapping_in(&now, BLOCK_SLOT);
	phys_t pages = followed[PATH + PAGE_LEVEL];
	phys_t last = pages == NOWHERE ? BLOCK_SLOT : slot_at(pages, followed[WITNESS], PAGE_LEVEL);

	if (!witness_is_in_block())
		return;
	ASSUME(now.linear_slot == NOWHERE || now.linear_slot == last);
	ASSUME(now.linear_slot == last || !maps(block, followed[WITNESS]) ||
	       !(block.table & FRAME_FIXED));
}

static void start_with_path(phys_t named)
{
	model_start(named);
	follow_path();
	assume_rules();
	for (unsigned int level = ROOT_LEVEL; level < PAGE_LEVEL; level++) {
		struct mapping step = mapping_in(&now, now.slots[PATH_SLOT + level]);

		ASSUMING(link_holds(step, followed[PATH + level + 1]));
	}
	if (BLOCK_SLOT != NOWHERE)
		ASSUMING(slot_holds(BLOCK_SLOT));
	assume_linear_map();
}

static void resized(enum keel_status status, uint64_t count)
{
	struct mapping was = witness_in(&initial);
	uint64_t changed = was.descriptor ^ now.entries[WITNESS_SLOT];

	EACH_FOLLOWED(i)
	{
		uint32_t old = initial.words[i];
		uint32_t word = now.words[i];

		HOLDS_OF(i, word == old || !(frame_is_table(old) || frame_is_table(word)),
			 "no table comes or goes");
	}
	HOLDS(!(changed & ~DESC_READ_ONLY), "an entry changes only in whether it may be written");
	HOLDS(!changed | !maps(was, followed[WITNESS]) |
		      (now.words[WITNESS] != initial.words[WITNESS]),
	      "R4: only the leaves of frames that change type change");
	ends_well(status);
	REACHABLE(changed && now.words[WITNESS] != initial.words[WITNESS] && count > 2,
		  "frames and their leaves change");
	REACHABLE(status == KEEL_FRAME_IN_USE, "a frame in use is refused");
}

static void resize_by(enum keel_call number)
{
	phys_t first = ANY(phys_t);
	uint64_t count = ANY(uint64_t);

	start_with_path(first);
	resized(make_call(number, first, count, ANY(uint64_t)).status, count);
}

void prove_grow_pool(void)
{
	resize_by(KEEL_CALL_GROW_POOL);
}

void prove_shrink_pool(void)
{
	resize_by(KEEL_CALL_SHRINK_POOL);
}

void prove_give_to_vault(void)
{
	phys_t block = ANY(phys_t);

	start_with_path(block);
	resized(pool_give_to_vault(&caller, block), TABLE_SLOTS);
}

/* The new table was written past the hooks, and its leaves now stand for the block. */
static void adopt_split(void)
{
	struct mapping block = mapping_in(&initial, BLOCK_SLOT);
	uint64_t page = block.descriptor | DESC_NOT_BLOCK | witness_index() << PAGE_SHIFT;

	HOLDS(links_to(mapping_in(&now, BLOCK_SLOT), followed[NAMED]), "the block becomes a link");
	if (witness_is_in_block())
		now.linear_slot = slot_at(followed[NAMED], followed[WITNESS], PAGE_LEVEL);
	if (followed[WITNESS_TABLE] != followed[NAMED])
		return;
	now.entries[WITNESS_SLOT] = plain[witness_index()];
	HOLDS(!frame_is_table(witness_in(&initial).table), "the frame was no table");
	HOLDS(now.entries[WITNESS_SLOT] == page ||
		      now.entries[WITNESS_SLOT] == (page | DESC_READ_ONLY),
	      "R4: each page keeps its address, frame and attributes");
	HOLDS(!is_counted(witness_in(&now)), "each new leaf is the linear map's");
}

void prove_split_block(void)
{
	phys_t frame = ANY(phys_t);

	start_with_path(frame);

	struct reply reply = make_call(KEEL_CALL_SPLIT_BLOCK, frame, ANY(uint64_t), ANY(uint64_t));

	others_keep_their_words();
	HOLDS(now.slots[WITNESS_SLOT] == BLOCK_SLOT ||
		      now.entries[WITNESS_SLOT] == initial.entries[WITNESS_SLOT],
	      "no other entry changes");
	if (reply.status == KEEL_OK)
		adopt_split();
	ends_well(reply.status);
	REACHABLE(reply.status == KEEL_OK && witness_in(&now).linear, "a block is split");
	REACHABLE(reply.status == KEEL_FRAME_IN_USE, "a frame in use is refused");
}
#else
static bool held_no_entry(void)
{
	return !is_leaf(witness_in(&initial)) & !is_link(witness_in(&initial));
}

void arch_zero_frame(phys_t frame)
{
	PROVE(frame == followed[NAMED] && (word_in(&now, frame) & FRAME_BUSY),
	      "only the named frame is zeroed, under its lock");
	no_walker_holds_named();
	if (followed[WITNESS_TABLE] == frame)
		now.entries[WITNESS_SLOT] = 0;
}

void prove_retype_table(void)
{
	phys_t frame = ANY(phys_t);

	model_start(frame);
	assume_rules();
	ASSUMING(witness_is_plain());

	struct reply reply = make_call(KEEL_CALL_RETYPE_TABLE, frame, ANY(uint64_t), ANY(uint64_t));
	bool is_empty = !is_leaf(witness_in(&now)) & !is_link(witness_in(&now));

	others_keep_their_words();
	HOLDS(reply.status != KEEL_OK || followed[WITNESS_TABLE] != frame ||
		      (held_no_entry() && is_empty),
	      "R2: a table is empty as it comes and as it goes");
	ends_well(reply.status);
	REACHABLE(kind_of(now.words[WITNESS]) != kind_of(initial.words[WITNESS]) &&
			  frame_is_table(now.words[WITNESS] & initial.words[WITNESS]),
		  "a table becomes another");
	REACHABLE(reply.status == KEEL_TABLE_IN_USE, "a table in use is refused");
}
#endif
