// SPDX-License-Identifier: BSD-3-Clause
/*
 * The calls that write entries change nothing themselves. They lock one table, and use the three
 * functions of prove_entries.c as that file assumes.
 */
#include "rules.h"

#include "calling.h"

static void finishing(uint64_t done, uint64_t count, uintptr_t status)
{
	HOLDS(done <= count && status == KEEL_OK, "the batch has not overrun");
	HOLDS(!refusals, "nothing is refused yet");
}

/* `next` is one of `count` items of this size that lead up to `end`, by strides of `step`. */
static void in_batch(const void *next, const void *end, size_t size, uint64_t count, size_t step)
{
	size_t left = __CPROVER_POINTER_OFFSET(end) - __CPROVER_POINTER_OFFSET(next);

	HOLDS(left <= count * size && !((left ^ count * size) & (step * size - 1)),
	      "the loop is at an item of the batch");
}

static void in_stride(size_t i, size_t step)
{
	HOLDS(i <= step, "the loop is within its stride");
}

#include "frame.c"
#include "table.c"

static void is_locked_as(const uint64_t *slot, uint32_t table)
{
	PROVE(frame_of(slot_behind(slot)) == followed[NAMED] && frame_is_table(table) &&
		      word_in(&initial, followed[NAMED]) == table &&
		      word_in(&now, followed[NAMED]) == (table | FRAME_BUSY),
	      "an entry is written with its table locked, and judged by that table's type");
}

enum keel_status update_as_proved(uint64_t *slot, uint64_t descriptor, uint32_t table)
{
	enum keel_status status = ANY(enum keel_status);

	(void)descriptor;
	is_locked_as(slot, table);
	ASSUME((uint32_t)KEEL_RULE(status) < KEEL_RULES);
	return status;
}

bool update_user_page_as_proved(struct frame_table frames, uint64_t *slot, uint64_t descriptor)
{
	PROVE(frames.words == monitor.frames && frames.first == monitor.first_frame &&
		      frames.count == monitor.frame_count,
	      "the copy of the frame table's bounds is true");
	is_locked_as(slot, USER_PAGES);
	return !descriptor || ANY_BOOL();
}

bool flip_user_page_as_proved(struct frame_table frames, uint64_t *slot, uint64_t bits)
{
	PROVE(may_flip(bits), "only permissions are flipped, and never PXN");
	return update_user_page_as_proved(frames, slot, DESC_VALID);
}

static struct reply call_on_entries(enum keel_call number, uint64_t b, uint64_t c)
{
	phys_t a = ANY(phys_t);

	model_start(a);
	EACH_FOLLOWED(i)
	ASSUME(!(now.words[i] & FRAME_BUSY));
	ASSUME(is_well_formed(followed[WITNESS], now.words[WITNESS]));
	model_note_initial();
	if (number == KEEL_CALL_SET_ENTRIES)
		model_expect_list(b);

	struct reply reply = make_call(number, a, b, c);

	keeps(&initial, NEXT_SLOT);
	return reply;
}

void prove_set_entry(void)
{
	struct reply reply = call_on_entries(KEEL_CALL_SET_ENTRY, ANY(uint64_t), ANY(uint64_t));

	REACHABLE(reply.status == KEEL_OK, "accepted");
	REACHABLE(reply.status == KEEL_NOT_A_TABLE, "refused");
}

static void batch_ends(struct reply reply, uint64_t count)
{
	PROVE(reply.status == KEEL_OK ? reply.value == count : reply.value <= count,
	      "a batch reports how far it came");
	REACHABLE(reply.status == KEEL_OK && count == TABLE_SLOTS, "a whole table is written");
	REACHABLE(reply.status != KEEL_OK && reply.value > 100, "a batch is refused midway");
}

void prove_set_entries(void)
{
	uint64_t count = ANY(uint64_t);

	batch_ends(call_on_entries(KEEL_CALL_SET_ENTRIES, ANY(uint64_t), count), count);
}

void prove_clear_entries(void)
{
	uint64_t count = ANY(uint64_t);

	batch_ends(call_on_entries(KEEL_CALL_CLEAR_ENTRIES, count, ANY(uint64_t)), count);
}

void prove_flip_entries(void)
{
	uint64_t count = ANY(uint64_t);

	batch_ends(call_on_entries(KEEL_CALL_FLIP_ENTRIES, count, ANY(uint64_t)), count);
}
