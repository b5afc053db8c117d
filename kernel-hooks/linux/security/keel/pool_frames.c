// SPDX-License-Identifier: GPL-2.0-only
/*
 * Moves frames between the page allocator and the pool: whole blocks of the linear map where it
 * can, and single frames, from blocks that the monitor has split, when memory is fragmented.
 */
#include <linux/cpu.h>
#include <linux/delay.h>
#include <linux/sched/clock.h>
#include <linux/sched/signal.h>

#include "internal.h"

#define GATHER_NANOSECONDS (100 * NSEC_PER_MSEC)
#define SPLIT_TRIES 100

atomic_long_t keel_split_blocks;

/* In the kernel's image, so that a CPU that waits on them touches nothing in the linear map. */
static atomic_t cpus_waiting;
static atomic_t cpus_finished;
static bool splitting;
static DEFINE_MUTEX(split_mutex);

static bool block_is_split(struct page *page)
{
	return pmd_table(READ_ONCE(*pmd_off_k((unsigned long)page_address(page))));
}

/* Where stacks lie in the linear map, it matters that this loop has no use for one. */
static void wait_for_split(void *unused)
{
	atomic_inc_return(&cpus_waiting);
	while (smp_load_acquire(&splitting))
		cpu_relax();
	atomic_inc_return(&cpus_finished);
}

/*
 * The block is unmapped for a moment, so every other CPU must stand still. One may be spinning,
 * interrupts off, on a lock that a CPU which has already stopped holds: hence the time limit.
 * stop_machine() would take the hotplug lock, which whoever needs this table may hold.
 */
static bool split_while_gathered(struct page *page)
{
	phys_addr_t frame = page_to_phys(page);
	unsigned int others = num_online_cpus() - 1;
	unsigned long flags;
	bool done = false;
	u64 deadline;

	atomic_set(&cpus_waiting, 0);
	atomic_set(&cpus_finished, 0);
	WRITE_ONCE(splitting, true);
	preempt_disable();
	smp_call_function(wait_for_split, NULL, false);
	deadline = local_clock() + GATHER_NANOSECONDS;
	while (atomic_read_acquire(&cpus_waiting) < others && local_clock() < deadline)
		cpu_relax();

	local_irq_save(flags);
	if (atomic_read_acquire(&cpus_waiting) == others)
		done = !WARN_ON_ONCE(keel_call(KEEL_CALL_SPLIT_BLOCK, frame, 0, 0).status);
	dsb(ishst);
	isb();
	smp_store_release(&splitting, false);
	local_irq_restore(flags);

	while (atomic_read_acquire(&cpus_finished) < others)
		cpu_relax();
	preempt_enable();
	return done;
}

/* True if the page has become the table for its own block, and so is no longer the caller's. */
bool keel_split_block(struct page *page)
{
	bool done = false;

	if (!cpus_read_trylock())
		return false;
	mutex_lock(&split_mutex);
	if (!block_is_split(page))
		done = split_while_gathered(page);
	mutex_unlock(&split_mutex);
	cpus_read_unlock();
	if (done)
		atomic_long_inc(&keel_split_blocks);
	return done;
}

/* The device tree is mapped by whole blocks, so frames around it are free and yet mapped. */
static bool has_alias(struct page *first, unsigned long count)
{
	return page_to_phys(first) < keel_boot_memory.tree.end &&
	       keel_boot_memory.tree.start < page_to_phys(first) + count * PAGE_SIZE;
}

static void free_frames(struct page *first, unsigned long count)
{
	while (count--)
		__free_page(first++);
}

/* Holds on to what cannot serve until something can, or the allocator would offer it again. */
struct page *keel_alloc_unaliased(gfp_t flags, unsigned int order)
{
	struct page *page, *unfit, *next;
	LIST_HEAD(set_aside);

	while ((page = alloc_pages(flags, order)) && has_alias(page, 1UL << order))
		list_add(&page->lru, &set_aside);
	list_for_each_entry_safe(unfit, next, &set_aside, lru)
		__free_pages(unfit, order);
	return page;
}

static struct page *alloc_in_split_block(void)
{
	struct page *page = keel_alloc_unaliased(GFP_KERNEL, 0);
	int tries = 0;

	while (page && !block_is_split(page)) {
		if (keel_split_block(page)) {
			page = keel_alloc_unaliased(GFP_KERNEL, 0);
		} else if (++tries < SPLIT_TRIES && !fatal_signal_pending(current)) {
			msleep(10);
		} else {
			__free_page(page);
			return NULL;
		}
	}
	return page;
}

struct page *keel_take_frames(unsigned long *count)
{
	struct page *first =
		keel_alloc_unaliased(GFP_KERNEL | __GFP_NORETRY | __GFP_NOWARN, KEEL_BLOCK_ORDER);

	*count = first ? KEEL_BLOCK_FRAMES : 1;
	if (first)
		split_page(first, KEEL_BLOCK_ORDER);
	else
		first = alloc_in_split_block();
	if (first &&
	    WARN_ON_ONCE(keel_call(KEEL_CALL_GROW_POOL, page_to_phys(first), *count, 0).status)) {
		free_frames(first, *count);
		return NULL;
	}
	return first;
}

bool keel_can_return(struct page *first, unsigned long count)
{
	return !PageReserved(first) && (count == KEEL_BLOCK_FRAMES || block_is_split(first));
}

bool keel_return_frames(struct page *first, unsigned long count)
{
	if (WARN_ON_ONCE(keel_call(KEEL_CALL_SHRINK_POOL, page_to_phys(first), count, 0).status))
		return false;
	free_frames(first, count);
	return true;
}
