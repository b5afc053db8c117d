/* SPDX-License-Identifier: BSD-3-Clause */
/*
 * A level's heap: a guard page, the blocks, a guard page, the records. No record lies among the
 * blocks, in use or free, so no overrun reaches one. All zeroes is an empty heap.
 *
 * The blocks' part is cut into spans. A span holds small blocks of one class, or belongs to a run
 * of spans, which is one large block or is free. Span 0 has the first guard page and means "none".
 */
#ifndef TRELLIS_HEAP_H
#define TRELLIS_HEAP_H

#include "runtime.h"

#define GUARD_SIZE 4096
#define SPAN_SIZE 0x10000U
#define GRANULE 16U
#define SMALL_MAX (SPAN_SIZE / 2)
#define CLASSES 45 /* 0 is none; sixteen a granule apart; then four for each doubling */
#define CACHE_SIZE 63
#define RUN_LISTS 32 /* by the logarithm of the length */
#define WORD_BITS (8 * sizeof(long))
#define SPAN_WORDS (SPAN_SIZE / GRANULE / WORD_BITS)

struct span {
	unsigned long live[SPAN_WORDS];	     /* a bit where a block in use starts */
	unsigned long available[SPAN_WORDS]; /* and where a free one does that no cache holds */
	uint32_t size_class;
	uint32_t taken;	 /* small blocks in use or in the cache */
	uint32_t carved; /* bytes that have ever been made into blocks */
	uint32_t length; /* of a run, in its first and last span */
	uint32_t is_free;
	uint32_t previous, next; /* among free runs, or its class's spans that have room */
};

/* Free blocks, by offset, ready to hand out. */
struct cache {
	uint32_t count;
	uint32_t offsets[CACHE_SIZE];
};

struct heap {
	struct cache caches[CLASSES];
	uint32_t with_room[CLASSES];
	uint32_t free_runs[RUN_LISTS];
	uint32_t last_span; /* none after it is in use or in a list */
	struct span spans[];
};

static inline size_t heap_extent(size_t size)
{
	size_t records = sizeof(struct heap) + size / SPAN_SIZE * sizeof(struct span);

	return (size + GUARD_SIZE + records + KEEL_SLOT_SIZE - 1) & ~(KEEL_SLOT_SIZE - 1);
}

static inline struct heap *heap_of(const struct arena *arena)
{
	return (struct heap *)(arena->start + arena->size + GUARD_SIZE);
}

static inline unsigned class_of(size_t size)
{
	if (size <= 16 * GRANULE)
		return size ? (size + GRANULE - 1) / GRANULE : 1;

	unsigned power = 31 - __builtin_clz(size - 1);

	return 13 + 4 * (power - 8) + ((size - 1) >> (power - 2));
}

static inline uint32_t class_size(unsigned size_class)
{
	if (size_class <= 16)
		return size_class * GRANULE;
	return (5 + (size_class - 17) % 4) << (6 + (size_class - 17) / 4);
}

static inline unsigned word_of(uint32_t offset)
{
	return offset % SPAN_SIZE / GRANULE / WORD_BITS;
}

static inline unsigned long bit_of(uint32_t offset)
{
	return 1UL << offset / GRANULE % WORD_BITS;
}

#pragma GCC visibility push(hidden)

/* spans.c. The caller has the heap's lock. */
uint32_t __trellis_take_run(const struct arena *arena, uint32_t length);
void __trellis_free_run(struct heap *heap, uint32_t first);
bool __trellis_fill_cache(const struct arena *arena, unsigned size_class);
void __trellis_drain_cache(struct heap *heap, unsigned size_class, unsigned count);

#pragma GCC visibility pop

/* heap.c. How much a block can hold, or 0 if it is of none of these heaps. */
size_t __trellis_block_size(void *block);

#endif
