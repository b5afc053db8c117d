// SPDX-License-Identifier: GPL-2.0-only
/*
 * The pool's free lists. A free table keeps its kind, in the monitor and in its struct page, so
 * that the usual allocation is a pop from this CPU's cache. Tables are freed from softirqs too.
 */
#include <linux/cpuhotplug.h>
#include <linux/list_sort.h>
#include <linux/oom.h>
#include <linux/workqueue.h>

#include <asm/pgalloc.h>

#include "internal.h"

#define USER_LEVELS 4
#define CACHE_SIZE 15
#define LISTS 9 /* one for frames of no kind, then one for each kind */
#define TRIM_PERIOD (2 * HZ)
#define RUN_WORTH_A_SPLIT 16

struct cache {
	unsigned long count;
	struct page *tables[CACHE_SIZE];
};

static DEFINE_PER_CPU(struct cache[USER_LEVELS], caches);
static struct list_head lists[LISTS];
static unsigned long listed_frames;
static DEFINE_SPINLOCK(lists_lock);
static atomic_long_t pool_frames;

static void trim_periodically(struct work_struct *work);
static DECLARE_DELAYED_WORK(trim_work, trim_periodically);
static DEFINE_MUTEX(trim_mutex);

/* On arm64 the low half of page->index is pt_share_count, which a PMD's constructor clears. */
#define KIND_SHIFT (BITS_PER_LONG - 32)

static unsigned long kind_of(const struct page *page)
{
	return page->index >> KIND_SHIFT;
}

static void set_kind(struct page *page, unsigned long kind)
{
	page->index = kind << KIND_SHIFT;
}

static struct list_head *list_for(unsigned long kind)
{
	return &lists[kind == KEEL_TABLE_NONE ? 0 : kind - KEEL_TABLE_USER(0) + 1];
}

static void put_on_list(struct page *page)
{
	unsigned long flags;

	spin_lock_irqsave(&lists_lock, flags);
	list_add(&page->lru, list_for(kind_of(page)));
	listed_frames++;
	spin_unlock_irqrestore(&lists_lock, flags);
}

/* Any kind will do, but a table of another kind costs a TLB flush, so those come last. */
static struct page *take_from_lists(unsigned long kind)
{
	struct list_head *list = list_for(kind);
	struct page *page;
	unsigned long flags;
	int i;

	spin_lock_irqsave(&lists_lock, flags);
	for (i = 0; i < LISTS && list_empty(list); i++)
		list = &lists[i];
	page = list_first_entry_or_null(list, struct page, lru);
	if (page) {
		list_del(&page->lru);
		listed_frames--;
	}
	spin_unlock_irqrestore(&lists_lock, flags);
	return page;
}

static void add_frames(struct page *first, unsigned long count)
{
	while (count--) {
		set_kind(&first[count], KEEL_TABLE_NONE);
		put_on_list(&first[count]);
	}
}

void keel_pool_start(const struct keel_extent *boot_tables)
{
	phys_addr_t block = keel_boot_memory.block;
	int i;

	for (i = 0; i < LISTS; i++)
		INIT_LIST_HEAD(&lists[i]);
	atomic_long_set(&pool_frames, KEEL_BLOCK_FRAMES);
	add_frames(pfn_to_page(PHYS_PFN(boot_tables->end)),
		   PHYS_PFN(block + PMD_SIZE - boot_tables->end));
	add_frames(pfn_to_page(PHYS_PFN(block)), PHYS_PFN(boot_tables->start - block));
}

static bool retype(struct page *page, unsigned long kind)
{
	if (kind_of(page) != kind &&
	    WARN_ON_ONCE(keel_call(KEEL_CALL_RETYPE_TABLE, page_to_phys(page), kind, 0).status))
		return false;
	set_kind(page, kind);
	return true;
}

static noinline struct page *alloc_table(unsigned long kind)
{
	struct page *page = take_from_lists(kind);
	unsigned long count;

	if (!page) {
		page = keel_take_frames(&count);
		if (!page)
			return NULL;
		atomic_long_add(count, &pool_frames);
		set_kind(page, KEEL_TABLE_NONE);
		add_frames(page + 1, count - 1);
		schedule_delayed_work(&trim_work, TRIM_PERIOD);
	}
	return retype(page, kind) ? page : NULL;
}

struct page *keel_alloc_free_frame(void)
{
	return alloc_table(KEEL_TABLE_NONE);
}

struct page *keel_alloc_user_table(unsigned int level)
{
	struct page *page = NULL;
	struct cache *cache;
	unsigned long flags;

	local_irq_save(flags);
	cache = raw_cpu_ptr(&caches[level]);
	if (likely(cache->count))
		page = cache->tables[--cache->count];
	local_irq_restore(flags);
	if (likely(page))
		return page;
	return WARN_ON_ONCE(!keel_is_locked()) ? NULL : alloc_table(KEEL_TABLE_USER(level));
}

struct page *keel_alloc_kernel_table(unsigned int level)
{
	void *table;

	if (keel_is_locked())
		return alloc_table(KEEL_TABLE_KERNEL(level));
	table = keel_boot_table();
	return table ? virt_to_page(table) : NULL;
}

void keel_free_table(struct page *page)
{
	unsigned long level = kind_of(page) - KEEL_TABLE_USER(0);
	struct cache *cache;
	unsigned long flags;

	if (unlikely(level >= USER_LEVELS)) {
		/* Before the lock only a lost race frees a table, and that one stays unused. */
		if (keel_is_locked())
			put_on_list(page);
		return;
	}
	local_irq_save(flags);
	cache = raw_cpu_ptr(&caches[level]);
	if (likely(cache->count < CACHE_SIZE))
		cache->tables[cache->count++] = page;
	else
		put_on_list(page);
	local_irq_restore(flags);
}

static int empty_caches_of(unsigned int cpu)
{
	int level;

	for (level = 0; level < USER_LEVELS; level++) {
		struct cache *cache = per_cpu_ptr(&caches[level], cpu);

		while (cache->count)
			put_on_list(cache->tables[--cache->count]);
	}
	return 0;
}

static void empty_own_caches(void *unused)
{
	empty_caches_of(smp_processor_id());
}

static void gather_free_frames(struct list_head *frames)
{
	int i;

	on_each_cpu(empty_own_caches, NULL, true);
	spin_lock_irq(&lists_lock);
	for (i = 0; i < LISTS; i++)
		list_splice_init(&lists[i], frames);
	listed_frames = 0;
	spin_unlock_irq(&lists_lock);
}

/* Ends with the boot block, which can never be returned and so should be the first to be reused. */
static phys_addr_t sort_key(const struct list_head *node)
{
	struct page *page = list_entry(node, struct page, lru);

	return page_to_phys(page) - keel_boot_memory.block - PMD_SIZE;
}

static int compare_frames(void *unused, const struct list_head *a, const struct list_head *b)
{
	return sort_key(a) > sort_key(b);
}

/* Takes the first frame off a sorted list, with those that follow it within its block. */
static struct page *take_run(struct list_head *frames, unsigned long *count)
{
	struct page *first = list_first_entry(frames, struct page, lru);

	*count = 0;
	do {
		list_del(&first[(*count)++].lru);
	} while ((page_to_pfn(first) + *count) % KEEL_BLOCK_FRAMES &&
		 frames->next == &first[*count].lru);
	return first;
}

static bool return_run(struct page *first, unsigned long count)
{
	unsigned long i;

	if (!keel_can_return(first, count))
		return false;
	for (i = 0; i < count; i++) {
		if (!retype(&first[i], KEEL_TABLE_NONE))
			return false;
	}
	return keel_return_frames(first, count);
}

/* A block that still holds a table can give up its free frames only if one of them splits it. */
static bool spend_on_split(struct page *first, unsigned long count)
{
	return !keel_can_return(first, count) && !PageReserved(first) &&
	       retype(first, KEEL_TABLE_NONE) && keel_split_block(first);
}

/*
 * Splits a block only for a run of at least this many free frames. Allocates nothing and waits for
 * no hotplug, since it runs inside failing allocations too.
 */
static void trim(unsigned long least_to_split)
{
	LIST_HEAD(frames);
	unsigned long count;

	mutex_lock(&trim_mutex);
	gather_free_frames(&frames);
	list_sort(NULL, &frames, compare_frames);
	while (!list_empty(&frames)) {
		struct page *first = take_run(&frames, &count);

		if (count >= least_to_split && spend_on_split(first, count)) {
			atomic_long_dec(&pool_frames);
			first++;
			count--;
		}
		if (count && return_run(first, count)) {
			atomic_long_sub(count, &pool_frames);
			continue;
		}
		while (count--)
			put_on_list(&first[count]);
	}
	mutex_unlock(&trim_mutex);
}

/* Runs for as long as the pool is larger than it was at the lock. */
static void trim_periodically(struct work_struct *work)
{
	trim(ULONG_MAX);
	/* A split is for good, so it waits until live tables pin more than a block of free frames.
	 */
	if (keel_pool_free_frames() > KEEL_BLOCK_FRAMES)
		trim(RUN_WORTH_A_SPLIT);
	if (keel_pool_frames() > KEEL_BLOCK_FRAMES)
		schedule_delayed_work(&trim_work, TRIM_PERIOD);
}

/* No process should be killed for memory that lies free in the pool. */
static int trim_before_kill(struct notifier_block *block, unsigned long unused, void *freed)
{
	unsigned long before = keel_pool_frames();

	trim(1);
	*(unsigned long *)freed += max_t(long, before - keel_pool_frames(), 0);
	return NOTIFY_OK;
}

static struct notifier_block oom_notifier = {.notifier_call = trim_before_kill};

void keel_pool_watch(void)
{
	register_oom_notifier(&oom_notifier);
	WARN_ON(cpuhp_setup_state_nocalls(CPUHP_BP_PREPARE_DYN, "keel/pool:dead", NULL,
					  empty_caches_of) < 0);
}

unsigned long keel_pool_frames(void)
{
	return atomic_long_read(&pool_frames);
}

unsigned long keel_pool_free_frames(void)
{
	unsigned long count = READ_ONCE(listed_frames);
	unsigned int cpu;
	int level;

	for_each_possible_cpu(cpu) {
		for (level = 0; level < USER_LEVELS; level++)
			count += READ_ONCE(per_cpu_ptr(&caches[level], cpu)->count);
	}
	return count;
}
