/* SPDX-License-Identifier: BSD-3-Clause */
/*
 * RAM and the frame table, of any size. A few frames and slots are followed exactly, and any other
 * gives an arbitrary value at each read.
 *
 * The first frame and the first slot are witnesses. They are arbitrary, so what is proved of them
 * is proved of all, and can be assumed of any other at the same point of a run.
 */
#ifndef MODEL_H
#define MODEL_H

#include "hooks.h"

#include "cut.h"
#include "descriptor.h"

enum followed_frame {
	WITNESS,
	WITNESS_TABLE, /* holds the witness slot */
	NAMED,	       /* by the call's first argument */
#ifdef FOLLOWS_PATH
	PATH, /* and one more for each level: the tables that lead to NAMED in the linear map */
	FOLLOWED_FRAMES = PATH + PAGE_LEVEL + 1,
#else
	FOLLOWED_FRAMES,
#endif
};

enum followed_slot {
	WITNESS_SLOT,
#ifdef FOLLOWS_PATH
	PATH_SLOT, /* and one more for each level above the last */
	CURSOR = PATH_SLOT + PAGE_LEVEL,
#else
	CURSOR, /* the one other slot that a turn of a loop may use */
#endif
	FOLLOWED_SLOTS,
};

#define NOWHERE UINT64_MAX

/* An entry, with what gives it meaning. */
struct mapping {
	uint64_t descriptor;
	uint32_t table; /* the state of the frame that holds it */
	bool linear;	/* it is the witness's leaf in the linear map */
};

/* Where two that are followed are one and the same, the earlier has the value. */
struct state {
	uint32_t words[FOLLOWED_FRAMES];
	phys_t slots[FOLLOWED_SLOTS];
	uint64_t entries[FOLLOWED_SLOTS];
	bool cursor_used;

	/* What the monitor does not record, about the witness. */
	uint64_t leaves;      /* in all tables, that map it, the linear map's aside */
	uint64_t links;	      /* to it, from all tables, spaces and TTBR1 */
	phys_t linear_slot;   /* or NOWHERE */
	struct mapping stale; /* any entry that is gone from the tables and may be in a TLB */
};

#include "frame.h" /* its loop is cut, so it needs the state */

enum part {
	WORDS = 1,
	NEXT_SLOT = 2,
	ENTRIES = 4,
	PLAIN = 8,
};

extern phys_t followed[FOLLOWED_FRAMES];
extern struct state initial;

/* NAMED, for the code that reads or writes a whole frame without LOAD() and STORE(). */
extern uint64_t *plain;

/* Chooses any machine after the lock, and any contents. */
void model_start(phys_t named);
/* Once all that is followed is chosen: gives those that are the same one value, as `initial`. */
void model_note_initial(void);
/* The first address that the call asks to see is this list, which other CPUs keep rewriting. */
void model_expect_list(phys_t list);

void model_set_word(phys_t frame, uint32_t word);
uint32_t word_in(const struct state *state, phys_t frame);
uint64_t entry_in(const struct state *state, phys_t slot);
struct mapping mapping_in(const struct state *state, phys_t slot);
phys_t slot_behind(const uint64_t *pointer);

static inline phys_t frame_of(phys_t address)
{
	return address & ~UINT64_C(0xfff);
}

/* Whether the frame is in `size` bytes from `first`, which end within their block. */
static inline bool is_among(phys_t frame, phys_t first, uint64_t size)
{
	uint32_t offset =
		(uint32_t)(frame & (BLOCK_SIZE - 1)) - (uint32_t)(first & (BLOCK_SIZE - 1));

	return ((frame ^ first) < BLOCK_SIZE) & (offset < size);
}

#define EACH_FOLLOWED(i) for (size_t i = 0; (i) < FOLLOWED_FRAMES; (i)++)
/* For a claim about each of those in turn. The witness comes first, and stands for the rest. */
#define HOLDS_OF(i, condition, claim)            \
	({                                       \
		if ((i) == WITNESS)              \
			HOLDS(condition, claim); \
		else                             \
			ASSUME(condition);       \
	})
#define EACH_FOLLOWED_SLOT(i) for (size_t i = 0; (i) < CURSOR; (i)++)

#endif
