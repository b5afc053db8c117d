// SPDX-License-Identifier: BSD-3-Clause
/* What lies behind a heap's caches: runs of spans, and spans cut into blocks. */
#include "heap.h"

static void link_span(struct heap *heap, uint32_t *list, uint32_t index)
{
	heap->spans[index].previous = 0;
	heap->spans[index].next = *list;
	heap->spans[*list].previous = index;
	*list = index;
}

static void unlink_span(struct heap *heap, uint32_t *list, uint32_t index)
{
	const struct span *span = &heap->spans[index];

	*(span->previous ? &heap->spans[span->previous].next : list) = span->next;
	heap->spans[span->next].previous = span->previous;
}

static uint32_t *run_list(struct heap *heap, uint32_t length)
{
	return &heap->free_runs[31 - __builtin_clz(length)];
}

static void mark_run(struct heap *heap, uint32_t first, uint32_t length, bool is_free)
{
	struct span *head = &heap->spans[first];
	struct span *tail = head + length - 1;

	head->length = tail->length = length;
	head->is_free = tail->is_free = is_free;
	if (is_free)
		link_span(heap, run_list(heap, length), first);
}

static uint32_t find_run(const struct arena *arena, uint32_t length)
{
	struct heap *heap = heap_of(arena);

	for (uint32_t *list = run_list(heap, length); list <= run_list(heap, heap->last_span | 1);
	     list++) {
		for (uint32_t first = *list; first; first = heap->spans[first].next) {
			uint32_t found = heap->spans[first].length;

			if (found < length)
				continue;
			unlink_span(heap, list, first);
			if (found > length)
				mark_run(heap, first + length, found - length, true);
			return first;
		}
	}
	if (length >= arena->size / SPAN_SIZE - heap->last_span)
		return 0;
	heap->last_span += length;
	return heap->last_span - length + 1;
}

uint32_t __trellis_take_run(const struct arena *arena, uint32_t length)
{
	struct heap *heap = heap_of(arena);
	uint32_t first = find_run(arena, length);

	if (!first) {
		/* The caches may be all that keeps some spans in use. */
		for (unsigned size_class = 1; size_class < CLASSES; size_class++)
			__trellis_drain_cache(heap, size_class, heap->caches[size_class].count);
		first = find_run(arena, length);
	}
	if (first)
		mark_run(heap, first, length, false);
	return first;
}

void __trellis_free_run(struct heap *heap, uint32_t first)
{
	uint32_t after = first + heap->spans[first].length;

	if (heap->spans[first - 1].is_free) {
		first -= heap->spans[first - 1].length;
		unlink_span(heap, run_list(heap, heap->spans[first].length), first);
	}
	if (after > heap->last_span) {
		heap->last_span = first - 1;
		return;
	}
	if (heap->spans[after].is_free) {
		unlink_span(heap, run_list(heap, heap->spans[after].length), after);
		after += heap->spans[after].length;
	}
	mark_run(heap, first, after - first, true);
}

static bool is_full(const struct span *span, uint32_t size)
{
	return (span->taken + 1) * size > SPAN_SIZE;
}

bool __trellis_fill_cache(const struct arena *arena, unsigned size_class)
{
	struct heap *heap = heap_of(arena);
	struct cache *cache = &heap->caches[size_class];
	uint32_t *list = &heap->with_room[size_class];
	uint32_t size = class_size(size_class);

	if (!*list) {
		uint32_t fresh = __trellis_take_run(arena, 1);

		if (!fresh)
			return false;
		heap->spans[fresh].size_class = size_class;
		link_span(heap, list, fresh);
	}

	uint32_t base = *list * SPAN_SIZE;
	struct span *span = &heap->spans[*list];
	unsigned wanted = CACHE_SIZE / 2;
	unsigned count = 0;

	if (span->taken * size == span->carved) {
		uint32_t end = span->carved + wanted * size;

		for (end = end < SPAN_SIZE ? end : SPAN_SIZE; span->carved + size <= end; count++)
			span->carved += size;
		/* Backwards, so that they are handed out in the order of their addresses. */
		for (unsigned i = 0; i < count; i++)
			cache->offsets[i] = base + span->carved - (i + 1) * size;
	} else {
		for (unsigned word = 0; word < SPAN_WORDS && count < wanted; word++) {
			unsigned long bits = span->available[word];

			for (; bits && count < wanted; bits &= bits - 1)
				cache->offsets[count++] =
					base + (word * WORD_BITS + __builtin_ctzl(bits)) * GRANULE;
			span->available[word] = bits;
		}
	}
	cache->count = count;
	span->taken += count;
	if (is_full(span, size))
		unlink_span(heap, list, *list);
	return true;
}

void __trellis_drain_cache(struct heap *heap, unsigned size_class, unsigned count)
{
	struct cache *cache = &heap->caches[size_class];
	uint32_t *list = &heap->with_room[size_class];
	uint32_t size = class_size(size_class);

	cache->count -= count;
	for (const uint32_t *offset = &cache->offsets[cache->count]; count--; offset++) {
		uint32_t index = *offset / SPAN_SIZE;
		struct span *span = &heap->spans[index];

		if (is_full(span, size))
			link_span(heap, list, index);
		span->available[word_of(*offset)] |= bit_of(*offset);
		if (--span->taken == 0) {
			unlink_span(heap, list, index);
			__builtin_memset(span->available, 0, sizeof(span->available));
			span->size_class = span->carved = 0;
			__trellis_free_run(heap, index);
		}
	}
}
