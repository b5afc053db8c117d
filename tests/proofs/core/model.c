// SPDX-License-Identifier: BSD-3-Clause
#include "rules.h"

#include "calling.h"

/* The checks of pointers in this file would be of no part of the monitor. */
#pragma CPROVER check push
#pragma CPROVER check disable "pointer"

struct state now;
struct state initial;
bool assuming;
phys_t followed[FOLLOWED_FRAMES];

/* What the monitor's pointers point into. Each is an object apart, so no overrun leads to another.
 */
static uint64_t *tables[FOLLOWED_FRAMES];
static uint64_t *listed;
uint64_t *plain;

static phys_t expected_list = NOWHERE;
static bool expects_list;

/* One arbitrary place in each, which shows a write that goes round the hooks. */
static size_t watched_word, watched_slot;
static uint32_t unhooked_word;
static uint64_t unhooked_entries[FOLLOWED_FRAMES];

/* Proved when the frame is the witness, and so true of any frame. */
#define FOR_EVERY_FRAME(frame, condition, claim)                      \
	({                                                            \
		bool holds_ = (condition);                            \
		PROVE((frame) != followed[WITNESS] || holds_, claim); \
		ASSUME(holds_);                                       \
	})

static phys_t any_frame(void)
{
	return frame_of(ANY(phys_t));
}

static phys_t any_slot(void)
{
	return ANY(phys_t) & ~UINT64_C(7);
}

void model_start(phys_t named)
{
	monitor.frame_count = ANY(uint64_t);
	ASSUME(monitor.frame_count > 0 && monitor.frame_count <= FRAMES_MAX);
	monitor.frames = __CPROVER_allocate((size_t)monitor.frame_count * sizeof(uint32_t), false);
	monitor.phase = PHASE_LOCKED;
	monitor.kernel.text.start = any_frame();
	monitor.kernel.rodata.end = any_frame();
	monitor.kernel.root = any_frame();
	monitor.kernel.linear_offset = align_down(ANY(uint64_t), BLOCK_SIZE);
	monitor.kernel.normal_indices = ANY(uint32_t);

	now.slots[WITNESS_SLOT] = any_slot();
	now.linear_slot = ANY(phys_t);
	forget(WORDS | NEXT_SLOT | ENTRIES);
	followed[WITNESS] = any_frame();
	followed[WITNESS_TABLE] = frame_of(now.slots[WITNESS_SLOT]);
	followed[NAMED] = frame_of(named);

	listed = any_words(KEEL_LIST_SIZE / sizeof(uint64_t));
	plain = any_words(TABLE_SLOTS);
	watched_word = ANY(size_t);
	watched_slot = ANY(size_t);
	ASSUME(watched_word < monitor.frame_count && watched_slot < TABLE_SLOTS);
	unhooked_word = monitor.frames[watched_word];
	for (size_t i = NAMED; i < FOLLOWED_FRAMES; i++) {
		tables[i] = any_words(TABLE_SLOTS);
		unhooked_entries[i] = tables[i][watched_slot];
	}
}

void model_note_initial(void)
{
	EACH_FOLLOWED(i)
	now.words[i] = word_in(&now, followed[i]);
	EACH_FOLLOWED_SLOT(i)
	now.entries[i] = entry_in(&now, now.slots[i]);
	initial = now;
}

void model_expect_list(phys_t list)
{
	expected_list = list;
	expects_list = true;
}

void forget(unsigned int parts)
{
	if (parts & WORDS) {
		EACH_FOLLOWED(i)
		now.words[i] = ANY(uint32_t);
	}
	if (parts & NEXT_SLOT) {
		now.slots[CURSOR] = any_slot();
		now.entries[CURSOR] = ANY(uint64_t);
		now.cursor_used = false;
	}
	if (parts & ENTRIES) {
		EACH_FOLLOWED_SLOT(i)
		now.entries[i] = ANY(uint64_t);
		now.leaves = ANY(uint64_t);
		now.links = ANY(uint64_t);
		now.stale = (struct mapping){ANY(uint64_t), ANY(uint32_t), ANY_BOOL()};
	}
	if (parts & PLAIN)
		HAVOC(plain);
}

void keeps(const struct state *before, unsigned int parts)
{
	bool same = monitor.frames[watched_word] == unhooked_word;

	for (size_t i = NAMED; i < FOLLOWED_FRAMES; i++)
		same &= tables[i][watched_slot] == unhooked_entries[i];
	PROVE(same, "every write to a word or an entry is atomic");
	if (!(parts & WORDS)) {
		EACH_FOLLOWED(i)
		same &= now.words[i] == before->words[i];
	}
	if (!(parts & NEXT_SLOT))
		same &= (now.entries[CURSOR] == before->entries[CURSOR]) &
			(now.cursor_used == before->cursor_used);
	if (!(parts & ENTRIES)) {
		EACH_FOLLOWED_SLOT(i)
		same &= now.entries[i] == before->entries[i];
		same &= (now.leaves == before->leaves) & (now.links == before->links) &
			(now.stale.descriptor == before->stale.descriptor) &
			(now.stale.table == before->stale.table) &
			(now.stale.linear == before->stale.linear);
	}
	PROVE(same, "nothing else changes");
}

uint32_t word_in(const struct state *state, phys_t frame)
{
	uint32_t word = ANY(uint32_t);

	for (size_t i = FOLLOWED_FRAMES; i-- > 0;)
		word = followed[i] == frame ? state->words[i] : word;
	return word;
}

uint64_t entry_in(const struct state *state, phys_t slot)
{
	uint64_t entry = ANY(uint64_t);

	for (size_t i = FOLLOWED_SLOTS; i-- > 0;)
		entry = state->slots[i] == slot ? state->entries[i] : entry;
	return entry;
}

struct mapping mapping_in(const struct state *state, phys_t slot)
{
	return (struct mapping){entry_in(state, slot), word_in(state, frame_of(slot)),
				slot == state->linear_slot};
}

static phys_t frame_behind(const void *word)
{
	size_t offset = __CPROVER_POINTER_OFFSET(word);

	PROVE(__CPROVER_same_object(word, monitor.frames) && !(offset & 3) &&
		      offset >> 2 < monitor.frame_count,
	      "a word lies within the frame table");
	return (phys_t)(offset >> 2) << PAGE_SHIFT;
}

static uint32_t read_word(phys_t frame)
{
	uint32_t word = word_in(&now, frame);

	ASSUME(is_well_formed(frame, word)); /* as write_word() proves of the witness */
	return word;
}

void model_set_word(phys_t frame, uint32_t word)
{
	EACH_FOLLOWED(i)
	now.words[i] = followed[i] == frame ? word : now.words[i];
}

static void write_word(phys_t frame, uint32_t word)
{
	model_set_word(frame, word);
	PROVE(is_well_formed(followed[WITNESS], now.words[WITNESS]), "a word stays well formed");
}

uint32_t model_load_word(const void *word)
{
	return read_word(frame_behind(word));
}

void model_store_word(void *word, uint32_t value)
{
	phys_t frame = frame_behind(word);
	uint32_t old = word_in(&now, frame);

	FOR_EVERY_FRAME(frame, (old & FRAME_BUSY) != 0, "a word is rewritten only under its lock");
	FOR_EVERY_FRAME(frame, may_become(old, value), "a frame changes type only as frame.h says");
	write_word(frame, value);
}

/* It may also fail for no reason, as it does when another CPU holds the lock for a while. */
bool model_swap_if(uint32_t *word, uint32_t expected, uint32_t desired)
{
	phys_t frame = frame_behind(word);
	uint32_t old = word_in(&now, frame);

	FOR_EVERY_FRAME(frame, !(old & FRAME_BUSY), "no CPU waits for a lock that it holds");
	if (old != expected || ANY_BOOL())
		return false;
	write_word(frame, desired);
	return true;
}

bool model_increment_below(uint32_t *word, uint32_t limit)
{
	phys_t frame = frame_behind(word);
	uint32_t count = read_word(frame);

	if (count < limit)
		write_word(frame, count + 1);
	return count < limit;
}

void model_decrement_unless(uint32_t *word, uint32_t bit)
{
	phys_t frame = frame_behind(word);
	uint32_t count = word_in(&now, frame);

	if (count & bit)
		return;
	FOR_EVERY_FRAME(frame, (count & ~FRAME_BUSY) > 0, "no count falls below zero");
	write_word(frame, count - 1);
}

const struct range *model_ranges_find(const struct ranges *ranges, struct range wanted)
{
	PROVE(ranges == &monitor.denied && wanted.end == wanted.start + 1,
	      "the search is for one denied address");
	return word_in(&now, frame_of(wanted.start)) == FRAME_DENIED ? ranges->at : NULL;
}

static void *view_list(phys_t address)
{
	expects_list = false;
	PROVE(address == expected_list && !(address & 0x1fff), "the list is aligned");
	PROVE(align_down(followed[WITNESS], KEEL_LIST_SIZE) != address ||
		      now.words[WITNESS] < FRAME_TYPED,
	      "R1: the list lies in ordinary data");
	return listed;
}

void *arch_memory(phys_t address)
{
	size_t index = (address & 0xfff) >> 3;

	if (expects_list)
		return view_list(address);
#if defined(FOLLOWS_PATH) || defined(NAMED_IS_PLAIN)
	PROVE(address == frame_of(address), "the pool looks at whole frames");
	index = 0;
#endif
	PROVE(!(address & 7), "a slot is aligned");
#ifdef FOLLOWS_PATH
	for (unsigned int level = ROOT_LEVEL; level <= PAGE_LEVEL; level++) {
		if (frame_of(address) == followed[PATH + level])
			return &tables[PATH + level][index];
	}
#endif
	PROVE(frame_of(address) == followed[NAMED] && (word_in(&now, followed[NAMED]) & FRAME_BUSY),
	      "the monitor looks only at the frame that the call names, and under its lock");
#ifdef NAMED_IS_PLAIN
	return plain;
#else
	return &tables[NAMED][index];
#endif
}

phys_t slot_behind(const uint64_t *pointer)
{
	size_t offset = __CPROVER_POINTER_OFFSET(pointer);
	phys_t table = NOWHERE;

	for (size_t i = NAMED; i < FOLLOWED_FRAMES; i++)
		table = __CPROVER_same_object(pointer, tables[i]) ? followed[i] : table;
	PROVE(table != NOWHERE && offset < PAGE_SIZE && !(offset & 7),
	      "a slot lies within its table");
	return table | (offset & 0xfff);
}

/* The cursor was a guess at this slot. Each right guess is some run, so wrong ones are dropped. */
static phys_t use_slot(const void *pointer)
{
	phys_t slot = slot_behind(pointer);
	bool is_followed = false;

	PROVE(frame_is_table(word_in(&now, frame_of(slot))), "R1 and R2: a slot lies in a table");
	EACH_FOLLOWED_SLOT(i)
	is_followed |= slot == now.slots[i];
	ASSUME(is_followed || now.cursor_used || slot == now.slots[CURSOR]);
	PROVE(is_followed || slot == now.slots[CURSOR], "one turn of a loop uses one slot");
	now.cursor_used |= !is_followed;
	return slot;
}

uint64_t model_load_entry(const void *slot)
{
	if (!__CPROVER_same_object(slot, listed))
		return entry_in(&now, use_slot(slot));
	PROVE(__CPROVER_r_ok(slot, sizeof(uint64_t)), "an item lies within the list");
	return ANY(uint64_t);
}

void model_store_entry(void *slot, uint64_t value)
{
	phys_t address = use_slot(slot);
	phys_t witness = followed[WITNESS];
	struct mapping old = mapping_in(&now, address);
	struct mapping made = {value, old.table, old.linear};

#ifdef FOLLOWS_PATH
	PROVE(word_in(&now, followed[PATH + BLOCK_LEVEL]) & FRAME_BUSY,
	      "the linear map changes only under its lock");
#else
	PROVE(old.table & FRAME_BUSY, "a table changes only under its lock");
#endif
	PROVE(needs_no_break(old.descriptor, value),
	      "R2: a live entry changes only in permissions");
	PROVE(!(lets_write(made, witness) & links_to(now.stale, witness)),
	      "R2: no frame becomes writable while a walker may take it for a table");
	now.leaves += (uint64_t)is_counted(made) - is_counted(old);
	now.links += (uint64_t)links_to(made, witness) - links_to(old, witness);
	for (size_t i = 0; i < FOLLOWED_SLOTS; i++)
		now.entries[i] = now.slots[i] == address ? value : now.entries[i];
	if ((address == now.slots[WITNESS_SLOT]) & (old.descriptor & DESC_VALID) & ANY_BOOL())
		now.stale = old;
}

void arch_flush_tlb(void)
{
	now.stale = (struct mapping){0};
}

void arch_stop(const char *why, uint64_t detail)
{
	(void)why;
	FOR_EVERY_FRAME(frame_of(detail), false, "the monitor never stops");
	__builtin_unreachable();
}

#pragma CPROVER check pop
