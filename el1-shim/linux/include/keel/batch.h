/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * Batches of updates to one user leaf table. A batch lives only while that table's lock is held,
 * which keeps it on one CPU, and touches each slot at most once, so it cannot overflow. Interrupts
 * never use one, and no caller reads back a slot that it has queued.
 */
#ifndef _KEEL_BATCH_H
#define _KEEL_BATCH_H

#include <linux/mm.h>
#include <linux/percpu.h>

#include <asm/keel/arch.h>

/* The ABI's struct keel_update, as the kernel fills it: the monitor ignores a slot's upper bits. */
struct keel_queued {
	pte_t *slot;
	pte_t entry;
};

struct keel_queue {
	struct keel_queued *next;
	struct keel_queued *list;
};

/* Fork writes two tables at once: the child's, and the parent's to protect it. */
struct keel_queues {
	struct keel_queue own;
	struct keel_queue parent;
};

DECLARE_PER_CPU(struct keel_queues, keel_queues);

void keel_queues_init(void);
void keel_send(struct keel_queue *queue);
void keel_clear_entries(pte_t *first, pte_t *end);
void keel_flip_entries(pte_t *first, pte_t *end, pteval_t bits);

static __always_inline void keel_append(struct keel_queue *queue, pte_t *slot, pte_t entry)
{
	*queue->next++ = (struct keel_queued){slot, entry};
}

static __always_inline void keel_send_unless_empty(struct keel_queue *queue)
{
	if (queue->next != queue->list)
		keel_send(queue);
}

static __always_inline void keel_queue_pte(struct mm_struct *mm, unsigned long address, pte_t *slot,
					   pte_t entry)
{
	keel_prepare_pte(entry);
	keel_append(&raw_cpu_ptr(&keel_queues)->own, slot, keel_stored_pte(entry));
}

static __always_inline void keel_send_queue(void)
{
	keel_send_unless_empty(&raw_cpu_ptr(&keel_queues)->own);
}

static __always_inline void keel_queue_wrprotect(struct mm_struct *mm, unsigned long address,
						 pte_t *slot)
{
	keel_append(&raw_cpu_ptr(&keel_queues)->parent, slot,
		    keel_stored_pte(pte_wrprotect(*slot)));
}

static __always_inline void keel_send_copy(void)
{
	keel_send_unless_empty(&raw_cpu_ptr(&keel_queues)->parent);
	keel_send_queue();
}

/* With no hardware dirty tracking there is nothing to lose by leaving the entry live. */
static __always_inline pte_t keel_protection_start(struct vm_area_struct *vma,
						   unsigned long address, pte_t *slot)
{
	return READ_ONCE(*slot);
}

/* A table's first neighbours that all change in the same bits. Any other entry is queued. */
struct keel_flip {
	pte_t *first;
	pte_t *end;
	pteval_t bits;
};

static __always_inline void keel_flip_take(struct keel_flip *flip, pte_t *slot, pte_t old,
					   pte_t wanted)
{
	pte_t entry = keel_stored_pte(wanted);
	pteval_t bits = pte_val(old) ^ pte_val(entry);

	keel_prepare_pte(entry);
	if (likely(slot == flip->end && bits == flip->bits))
		flip->end++;
	else if (!flip->first && bits && !(bits & ~KEEL_FLIP_BITS))
		*flip = (struct keel_flip){slot, slot + 1, bits};
	else if (bits)
		keel_append(&raw_cpu_ptr(&keel_queues)->own, slot, entry);
}

static __always_inline void keel_flip_send(struct keel_flip *flip)
{
	if (flip->first)
		keel_flip_entries(flip->first, flip->end, flip->bits);
	keel_send_queue();
}

#define KEEL_FLIP_TAKE(vma, address, slot, old, entry) keel_flip_take(&keel_flip, slot, old, entry)
#define KEEL_FLIP_SEND() keel_flip_send(&keel_flip)

static __always_inline void keel_send_and_order(void)
{
	keel_send_queue();
	smp_wmb();
}

/* Tells do_set_pte() that its caller will send the queue. */
#define KEEL_FAULT_FLAG_QUEUE (1U << 30)

#ifndef KEEL_HAS_FAULT_ENV
static __always_inline void keel_map_around(struct vm_fault *fault, struct page *page,
					    unsigned long address)
{
	fault->flags |= KEEL_FAULT_FLAG_QUEUE;
	do_set_pte(fault, page, address);
	fault->flags &= ~KEEL_FAULT_FLAG_QUEUE;
}

static __always_inline void keel_set_fault_pte(struct vm_fault *fault, struct mm_struct *mm,
					       unsigned long address, pte_t *slot, pte_t entry)
{
	if (fault->flags & KEEL_FAULT_FLAG_QUEUE)
		keel_queue_pte(mm, address, slot, entry);
	else
		set_pte_at(mm, address, slot, entry);
}

#define KEEL_SET_FAULT_PTE(...) keel_set_fault_pte(vmf, __VA_ARGS__)
#endif

static __always_inline void keel_send_and_unlock(pte_t *slot, spinlock_t *lock)
{
	keel_send_queue();
	pte_unmap_unlock(slot, lock);
}

/* Slots to clear, in rising order. Empty slots may lie between them if none is being spared. */
struct keel_run {
	pte_t *first;
	pte_t *end;
	bool spans_gaps;
};

static __always_inline void keel_run_send(struct keel_run *run)
{
	if (run->first)
		keel_clear_entries(run->first, run->end);
	run->first = NULL;
	run->end = NULL;
}

static __always_inline pte_t keel_run_take(struct keel_run *run, pte_t *slot)
{
	if (unlikely(slot != run->end)) {
		if (!run->spans_gaps)
			keel_run_send(run);
		if (!run->first)
			run->first = slot;
	}
	run->end = slot + 1;
	return *slot;
}

#define KEEL_RUN_TAKE(mm, address, slot, full) keel_run_take(&keel_run, slot)
#define KEEL_RUN_SEND() keel_run_send(&keel_run)

#endif
