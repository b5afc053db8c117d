/* SPDX-License-Identifier: GPL-2.0-only */
/* The batches, where a fault is a struct fault_env. */
#ifndef _KEEL_COMPAT_BATCH_H
#define _KEEL_COMPAT_BATCH_H

#include <keel/batch.h>

#ifndef keel_forked_pte
#define keel_forked_pte keel_stored_pte
#endif

static __always_inline void keel_queue_forked_pte(struct mm_struct *mm, unsigned long address,
						  pte_t *slot, pte_t entry)
{
	keel_prepare_pte(entry);
	keel_append(&raw_cpu_ptr(&keel_queues)->own, slot, keel_forked_pte(entry));
}

/* Fork asks this for every entry of a private mapping. */
static __always_inline void keel_queue_wrprotect_if_writable(struct mm_struct *mm,
							     unsigned long address, pte_t *slot)
{
	if (unlikely(pte_write(*slot)))
		keel_queue_wrprotect(mm, address, slot);
}

/* change_pte_range() has just read the entry, and holds its table's lock. */
#define KEEL_FLIP_START(mm, address, slot) oldpte
#define KEEL_FLIP_COMMIT(mm, address, slot, entry) keel_flip_take(&keel_flip, slot, oldpte, entry)

static __always_inline void keel_set_fault_env_pte(struct fault_env *fault, struct mm_struct *mm,
						   unsigned long address, pte_t *slot, pte_t entry)
{
	if (fault->flags & KEEL_FAULT_FLAG_QUEUE)
		keel_queue_pte(mm, address, slot, entry);
	else
		set_pte_at(mm, address, slot, entry);
}

#define KEEL_SET_FAULT_ENV_PTE(...) keel_set_fault_env_pte(fe, __VA_ARGS__)

/* With no table locked, nothing was queued, and the queue may be another task's. */
static __always_inline void keel_end_fault_around(struct fault_env *fault)
{
	fault->flags &= ~KEEL_FAULT_FLAG_QUEUE;
	if (fault->pte)
		keel_send_queue();
}

#endif
