// SPDX-License-Identifier: GPL-2.0-only
#include <linux/gfp.h>

#include <keel/batch.h>
#include <keel/call.h>

static_assert(sizeof(struct keel_queued) == sizeof(struct keel_update));

DEFINE_PER_CPU(struct keel_queues, keel_queues);

static void init_queue(struct keel_queue *queue)
{
	queue->list =
		(void *)__get_free_pages(GFP_KERNEL | __GFP_NOFAIL, get_order(KEEL_LIST_SIZE));
	queue->next = queue->list;
}

void keel_queues_init(void)
{
	unsigned int cpu;

	for_each_possible_cpu(cpu) {
		init_queue(&per_cpu(keel_queues, cpu).own);
		init_queue(&per_cpu(keel_queues, cpu).parent);
	}
}

#ifdef CONFIG_KEEL_UNBATCHED
void keel_send(struct keel_queue *queue)
{
	struct keel_queued *update;

	for (update = queue->list; update < queue->next; update++)
		keel_set_entry(update->slot, pte_val(update->entry));
	queue->next = queue->list;
}

void keel_clear_entries(pte_t *first, pte_t *end)
{
	for (; first < end; first++) {
		if (pte_val(*first))
			keel_set_entry(first, 0);
	}
}

void keel_flip_entries(pte_t *first, pte_t *end, pteval_t bits)
{
	for (; first < end; first++)
		keel_set_entry(first, pte_val(*first) ^ bits);
}
#else
/* The entries after a refused one still count in the kernel's books, so they must be made. */
static void __cold finish_singly(struct keel_queued *refused, struct keel_queued *end,
				 unsigned long status)
{
	keel_refused(status);
	while (++refused < end)
		keel_set_entry(refused->slot, pte_val(refused->entry));
}

void keel_send(struct keel_queue *queue)
{
	struct keel_queued *list = queue->list;
	struct keel_queued *end = queue->next;
	struct keel_reply reply;

	queue->next = list;
	reply = keel_call(KEEL_CALL_SET_ENTRIES,
			  keel_linear_to_phys((unsigned long)list->slot & PAGE_MASK),
			  keel_linear_to_phys(list), end - list);
	if (unlikely(reply.status))
		finish_singly(list + reply.value, end, reply.status);
}

void keel_clear_entries(pte_t *first, pte_t *end)
{
	phys_addr_t slot = keel_linear_to_phys(first);
	unsigned long status = keel_call(KEEL_CALL_CLEAR_ENTRIES, slot, end - first, 0).status;

	if (unlikely(status))
		keel_refused(status);
}

void keel_flip_entries(pte_t *first, pte_t *end, pteval_t bits)
{
	phys_addr_t slot = keel_linear_to_phys(first);
	unsigned long status = keel_call(KEEL_CALL_FLIP_ENTRIES, slot, end - first, bits).status;

	if (unlikely(status))
		keel_refused(status);
}
#endif
