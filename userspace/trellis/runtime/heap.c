// SPDX-License-Identifier: BSD-3-Clause
/* The heaps' interface and their fast paths. heap.h has the layout. */
#include "heap.h"

#include <errno.h>
#include <pthread.h>
#include <stdatomic.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/single_threaded.h>

#define likely(condition) __builtin_expect(!!(condition), 1)
#define slow_path __attribute__((noinline)) static
#define fast_path __attribute__((always_inline)) static inline

/* A block this large gives its pages back. glibc's threshold rises to the same. */
#define DISCARD_SPANS ((32U << 20) / SPAN_SIZE)
#define NO_HEAP KEEL_LEVELS

/* These reach glibc's heap even when free and realloc are ours. */
void __libc_free(void *block);
void *__libc_realloc(void *block, size_t size);

/* At level 0, so that any thread can take them all around a fork. */
static pthread_mutex_t locks[KEEL_LEVELS];

static void lock_all(void)
{
	for (unsigned level = 0; level < KEEL_LEVELS; level++)
		pthread_mutex_lock(&locks[level]);
}

static void unlock_all(void)
{
	for (unsigned level = 0; level < KEEL_LEVELS; level++)
		pthread_mutex_unlock(&locks[level]);
}

static void watch_forks(void)
{
	pthread_atfork(lock_all, unlock_all, unlock_all);
}

static bool lock(unsigned level)
{
	static pthread_once_t once = PTHREAD_ONCE_INIT;

	if (__libc_single_threaded)
		return false;
	pthread_once(&once, watch_forks);
	pthread_mutex_lock(&locks[level]);
	return true;
}

static void unlock(unsigned level, bool locked)
{
	if (locked)
		pthread_mutex_unlock(&locks[level]);
}

/* Level 0's heap is ordinary memory, mapped when first needed. */
static bool map_lowest_heap(struct arena *arena)
{
	size_t size = __trellis_process.heap_size;
	char *start = mmap(NULL, heap_extent(size) + SPAN_SIZE, PROT_READ | PROT_WRITE,
			   MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);

	if (start == MAP_FAILED)
		return false;
	start += -(uintptr_t)start % SPAN_SIZE;
	mprotect(start, GUARD_SIZE, PROT_NONE);
	mprotect(start + size, GUARD_SIZE, PROT_NONE);
	arena->start = start;
	atomic_thread_fence(memory_order_release);
	arena->size = size;
	return true;
}

fast_path void *hand_out(const struct arena *arena, struct heap *heap, uint32_t offset)
{
	heap->spans[offset / SPAN_SIZE].live[word_of(offset)] |= bit_of(offset);
	return arena->start + offset;
}

static void *allocate_locked(struct arena *arena, size_t size)
{
	if ((!arena->size && !map_lowest_heap(arena)) || size >= arena->size)
		return NULL;

	struct heap *heap = heap_of(arena);

	if (size > SMALL_MAX) {
		uint32_t first = __trellis_take_run(arena, (size + SPAN_SIZE - 1) / SPAN_SIZE);

		return first ? hand_out(arena, heap, first * SPAN_SIZE) : NULL;
	}

	struct cache *cache = &heap->caches[class_of(size)];

	if (!cache->count && !__trellis_fill_cache(arena, class_of(size)))
		return NULL;
	return hand_out(arena, heap, cache->offsets[--cache->count]);
}

slow_path void *allocate_slowly(unsigned level, size_t size)
{
	bool locked = lock(level);
	void *block = allocate_locked(&__trellis_process.heaps[level], size);

	unlock(level, locked);
	if (!block)
		errno = ENOMEM;
	return block;
}

fast_path void *allocate(unsigned level, size_t size)
{
	const struct arena *arena = &__trellis_process.heaps[level];

	if (likely(size <= SMALL_MAX && arena->size && __libc_single_threaded)) {
		struct heap *heap = heap_of(arena);
		struct cache *cache = &heap->caches[class_of(size)];

		if (likely(cache->count))
			return hand_out(arena, heap, cache->offsets[--cache->count]);
	}
	return allocate_slowly(level, size);
}

void *trellis_malloc(size_t size)
{
	return allocate(__trellis_thread.level, size);
}

void *trellis_malloc_at(int level, size_t size)
{
	if ((unsigned)level >= KEEL_LEVELS || !sees(__trellis_thread.level, level)) {
		errno = EACCES;
		return NULL;
	}
	return allocate(level, size);
}

void *trellis_declassify(int level, const void *data, size_t size)
{
	void *copy = trellis_malloc_at(level, size);

	return copy ? memcpy(copy, data, size) : NULL;
}

static size_t offset_in(const struct arena *arena, const void *block)
{
	return (uintptr_t)block - (uintptr_t)arena->start;
}

fast_path unsigned owner_of(const void *block)
{
	const struct process *process = &__trellis_process;

	for (unsigned level = 0; level <= process->highest; level++) {
		if (offset_in(&process->heaps[level], block) >= process->heaps[level].size)
			continue;
		if (!sees(__trellis_thread.level, level))
			__trellis_die(DIE_BY_ABORT, "%p belongs to level %u, not to level %u",
				      block, level, __trellis_thread.level);
		return level;
	}
	return NO_HEAP;
}

fast_path bool is_live(const struct span *span, uint32_t offset)
{
	return offset % GRANULE == 0 && span->live[word_of(offset)] & bit_of(offset);
}

static struct span *span_in_use(const struct arena *arena, const void *block)
{
	uint32_t offset = offset_in(arena, block);
	struct span *span = &heap_of(arena)->spans[offset / SPAN_SIZE];

	if (!is_live(span, offset))
		__trellis_die(DIE_BY_ABORT, "%p was freed before, or never allocated", block);
	return span;
}

static size_t capacity(const struct span *span)
{
	return span->size_class ? class_size(span->size_class) : (size_t)span->length * SPAN_SIZE;
}

static void discard(unsigned level, void *block, size_t size)
{
	if (level)
		ask_kernel(KEEL_TRELLIS_DISCARD, (uintptr_t)block, size);
	else
		madvise(block, size, MADV_DONTNEED);
}

slow_path void free_in(unsigned level, void *block)
{
	const struct arena *arena = &__trellis_process.heaps[level];
	struct heap *heap = heap_of(arena);
	uint32_t offset = offset_in(arena, block);
	bool locked = lock(level);
	struct span *span = span_in_use(arena, block);
	struct cache *cache = &heap->caches[span->size_class];

	span->live[word_of(offset)] ^= bit_of(offset);
	if (span->size_class) {
		if (cache->count == CACHE_SIZE)
			__trellis_drain_cache(heap, span->size_class, CACHE_SIZE / 2);
		cache->offsets[cache->count++] = offset;
	} else {
		if (span->length >= DISCARD_SPANS)
			discard(level, block, capacity(span));
		__trellis_free_run(heap, offset / SPAN_SIZE);
	}
	unlock(level, locked);
}

slow_path void free_anywhere(void *block)
{
	unsigned level = owner_of(block);

	if (level == NO_HEAP)
		__libc_free(block);
	else
		free_in(level, block);
}

void trellis_free(void *block)
{
	const struct arena *arena = &__trellis_process.heaps[__trellis_thread.level];
	size_t offset = offset_in(arena, block);

	if (likely(offset < arena->size && __libc_single_threaded)) {
		struct heap *heap = heap_of(arena);
		struct span *span = &heap->spans[offset / SPAN_SIZE];
		struct cache *cache = &heap->caches[span->size_class];

		if (likely(is_live(span, offset) && span->size_class &&
			   cache->count < CACHE_SIZE)) {
			span->live[word_of(offset)] ^= bit_of(offset);
			cache->offsets[cache->count++] = offset;
			return;
		}
	}
	free_anywhere(block);
}

size_t __trellis_block_size(void *block)
{
	unsigned level = owner_of(block);

	return level == NO_HEAP ? 0 : capacity(span_in_use(&__trellis_process.heaps[level], block));
}

void *trellis_realloc(void *block, size_t size)
{
	if (!block)
		return trellis_malloc(size);

	unsigned level = owner_of(block);

	if (level == NO_HEAP)
		return __libc_realloc(block, size);
	if (size == 0) {
		free_in(level, block);
		return NULL;
	}

	size_t room = capacity(span_in_use(&__trellis_process.heaps[level], block));

	if (size <= room && (size > room / 2 || room == GRANULE))
		return block;

	/* A large block that grows gets room to grow more, or many small steps would be quadratic.
	 */
	bool grows = room > SMALL_MAX && size > room && size < room + room / 2;
	void *moved = grows ? allocate(level, room + room / 2) : NULL;

	if (!moved && !(moved = allocate(level, size)))
		return NULL;
	memcpy(moved, block, size < room ? size : room);
	free_in(level, block);
	return moved;
}
