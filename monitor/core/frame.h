/* SPDX-License-Identifier: BSD-3-Clause */
/*
 * The frame table: one word for each frame of RAM.
 *
 * A word below FRAME_TYPED is ordinary data, and counts the leaves that map the frame, the linear
 * map's aside. Any other word is a type and flags. After the lock the only changes of type are
 *
 *     data, unmapped  <->  FRAME_FREE  <->  a table, unlinked and empty
 *     data, unmapped   ->  FRAME_VAULT
 *     data, unmapped  <->  FRAME_SEALED
 *     FRAME_FREE      <->  FRAME_CODE
 *     FRAME_FREE, or a user table that is unlinked and empty  <->  FRAME_REALM
 *
 * and these hold whenever no call is running:
 *
 *   F1  Every table that a root reaches has the type for its level and half, and one link to it.
 *   F2  A pool frame is mapped by the linear map alone, read-only. FRAME_CODE has its text too.
 *   F3  A frame that was a table is rewritten only after a TLB flush (FRAME_STALE).
 *
 * FRAME_BUSY is a lock. Order: a table, then its child; a linear map table, then pool frames.
 */
#ifndef CORE_FRAME_H
#define CORE_FRAME_H

#include "descriptor.h"
#include "monitor.h"

#define FRAME_BUSY 0x80000000U
#define FRAME_TYPED 0x40000000U
#define FRAME_LINKED 0x100U   /* by a parent table, or for a root by a space */
#define FRAME_FIXED 0x200U    /* holds part of the linear map: the kernel may only add links */
#define FRAME_STALE 0x400U    /* a free frame that a walker may still take for a table */
#define FRAME_WATCHED 0x1000U /* a service follows its entries, for the space in the next bits */
#define FRAME_WATCHER_SHIFT 13
#define FRAME_WATCHER(state) ((state) >> FRAME_WATCHER_SHIFT & 0xffffU)
#define FRAME_TYPE (FRAME_TYPED | 0xffU)

#define FRAME_FREE (FRAME_TYPED | KEEL_TABLE_NONE)
#define FRAME_TEXT (FRAME_TYPED | 1U)
#define FRAME_RODATA (FRAME_TYPED | 2U)
#define FRAME_PUBLISHED (FRAME_TYPED | 3U) /* read-only data that user space may map too */
#define FRAME_MONITOR (FRAME_TYPED | 4U)
#define FRAME_DENIED (FRAME_TYPED | 5U)
#define FRAME_DEVICE (FRAME_TYPED | 6U) /* never typed further, so never counted */
#define FRAME_VAULT (FRAME_TYPED | 7U)	/* like published, and for good */
#define FRAME_SEALED (FRAME_TYPED | 8U) /* data of a level above 0 */
#define FRAME_REALM (FRAME_TYPED | 9U)	/* the pool's, and lent for a space's levels */
#define FRAME_CODE (FRAME_TYPED | 10U)	/* the pool's, and lent for a module's text */
#define FRAME_TABLE (FRAME_TYPED | 0x10U)
#define FRAME_KERNEL_HALF 0x4U
#define FRAME_LEVEL 0x3U
#define FRAME_USER_TABLE(level) (FRAME_TYPED | KEEL_TABLE_USER(level))
#define FRAME_KERNEL_TABLE(level) (FRAME_TYPED | KEEL_TABLE_KERNEL(level))

static inline bool frame_is_data(uint32_t state)
{
	return state < FRAME_TYPED;
}

static inline bool frame_is_table(uint32_t state)
{
	return (state & FRAME_TABLE) == FRAME_TABLE;
}

static inline bool frame_is_published(uint32_t state)
{
	return state == FRAME_PUBLISHED || state == FRAME_VAULT;
}

/* A copy that a loop can keep in registers. */
struct frame_table {
	uint32_t *words;
	size_t first;
	size_t count;
};

static inline struct frame_table frame_table(void)
{
	if (!monitor.frames)
		__builtin_unreachable();
	return (struct frame_table){monitor.frames, (size_t)monitor.first_frame,
				    (size_t)monitor.frame_count};
}

/* NULL outside the span of RAM. */
static inline uint32_t *frame_word_in(struct frame_table frames, phys_t address)
{
	uint64_t frame = address >> PAGE_SHIFT;
	size_t index = (size_t)frame - frames.first;

	return frame == (size_t)frame && index < frames.count ? &frames.words[index] : NULL;
}

static inline uint32_t *frame_word(phys_t address)
{
	return frame_word_in(frame_table(), address);
}

/* For any address at all. The answer is stable only while the caller holds a use or a lock. */
uint32_t frame_state(phys_t address);

/* Waits for the lock while (state & mask) == wanted. Returns the state, or FRAME_BUSY if not. */
static ALWAYS_INLINE uint32_t frame_lock(uint32_t *word, uint32_t mask, uint32_t wanted)
{
	if (!word)
		return FRAME_BUSY;
	for (;;) {
		uint32_t state = LOAD(word) & ~FRAME_BUSY;

		if ((state & mask) != wanted)
			return FRAME_BUSY;
		if (LIKELY(swap_if(word, state, state | FRAME_BUSY)))
			return state;
	}
}

static inline void frame_unlock(uint32_t *word, uint32_t state)
{
	STORE_RELEASE(word, state);
}

/* Counts one more mapping. False if the frame is not data, or the count is full. */
static ALWAYS_INLINE bool frame_get(uint32_t *word)
{
	return word && increment_below(word, FRAME_TYPED - 1);
}

/*
 * The release keeps the entry's removal ahead of any retyping that the lower count allows. Data is
 * busy only with a count of 0, so one bit tells whether this frame was counted.
 */
static ALWAYS_INLINE void frame_put(uint32_t *word)
{
	if (word)
		decrement_unless(word, FRAME_TYPED);
}

/* The status that names the rule which protects a frame in this state, or KEEL_OK. */
enum keel_status frame_protection(uint32_t state);

/* Before the lock only. */
void frames_mark(struct range range, uint32_t state);

#endif
