// SPDX-License-Identifier: GPL-2.0-only
/* Sealed pages: giving one to the monitor, taking it back, and the fault that asks for one. */
#include <linux/mman.h>
#include <linux/ptrace.h>
#include <linux/sched/task_stack.h>

#include <asm/keel/arch.h>

#include "internal.h"

#define INSTRUCTION_SIZE_MAX 4

static struct page *no_pages[1];

const struct vm_special_mapping keel_sealed_mapping = {
	.name = "[sealed]",
	.pages = no_pages,
};

static const struct keel_range *range_at(const struct realm *realm, unsigned long address)
{
	const struct keel_range *range;

	for (range = realm->ranges; range < realm->ranges + realm->range_count; range++) {
		if (address - range->start < range->size)
			return range;
	}
	return NULL;
}

/* It comes from the linear map, since the monitor allows it no other. */
struct page *keel_new_sealed_page(unsigned long address, gfp_t flags)
{
	struct page *page = keel_alloc_unaliased(GFP_USER | __GFP_ACCOUNT | flags, 0);

	if (page)
		page->index = address;
	return page;
}

static u64 prepare_leaf(const struct realm *realm, struct page *page)
{
	unsigned int flags = range_at(realm, page->index)->flags;
	unsigned long access = flags & KEEL_RANGE_EXECUTE ? VM_READ | VM_EXEC : VM_READ;
	pte_t entry = mk_pte(page, vm_get_page_prot(access));

	if (flags & KEEL_RANGE_WRITE)
		entry = pte_mkwrite(pte_mkdirty(entry));
	keel_prepare_pte(entry);
	return pte_val(keel_stored_pte(entry));
}

/* Frees the page unless the monitor takes it. That its address has one already is no error. */
int keel_seal_page(struct realm *realm, struct page *page)
{
	u64 leaf = prepare_leaf(realm, page);
	struct keel_reply reply;
	int error = 0;

	wmb(); /* the content, before the entry */
	while (!error) {
		reply = keel_call(KEEL_CALL_SEAL_PAGE, space_of(realm->mm), page->index, leaf);
		if (reply.status != KEEL_NEEDS_TABLE)
			break;
		error = keel_lend_table(realm, KEEL_LEVELS_GROW_ZONE, reply.value, page->index,
					&reply);
	}
	if (error || reply.status || !reply.value) {
		__free_page(page);
		return error ?: reply.status ? -EACCES : 0;
	}
	dsb(ishst);
	isb();
	list_add_tail(&page->lru, &realm->pages);
	inc_mm_counter(realm->mm, MM_ANONPAGES);
	return 0;
}

static int drop_page(struct realm *realm, unsigned long address)
{
	struct keel_reply reply = take_step(KEEL_LEVELS_DROP_PAGE, realm->mm, address, 0);

	if (reply.value) {
		list_del(&pfn_to_page(reply.value)->lru);
		__free_page(pfn_to_page(reply.value));
		dec_mm_counter(realm->mm, MM_ANONPAGES);
	}
	return reply.status ? -EACCES : 0;
}

void keel_drop_page(struct realm *realm, unsigned long address)
{
	WARN_ON_ONCE(drop_page(realm, address));
}

int keel_discard(struct realm *realm, unsigned long start, unsigned long length)
{
	const struct keel_range *range = range_at(realm, start);
	unsigned long offset;
	int error = 0;

	if (!range || !PAGE_ALIGNED(start | length) || length > range->start + range->size - start)
		return -ERANGE;
	mutex_lock(&realm->lock);
	for (offset = 0; offset < length && !error; offset += PAGE_SIZE) {
		error = drop_page(realm, start + offset);
		cond_resched();
	}
	mutex_unlock(&realm->lock);
	return error;
}

static bool is_guard(const struct keel_range *range, unsigned long address)
{
	return range->guard_stride &&
	       (address - (unsigned long)range->start) % range->guard_stride == 0;
}

/* Not every kernel flags a fetch, but only a fetch faults at the instruction's own address. */
static bool is_permitted(const struct keel_range *range, unsigned long address, unsigned int flags)
{
	if (flags & FAULT_FLAG_WRITE)
		return range->flags & KEEL_RANGE_WRITE;
	return range->flags & KEEL_RANGE_EXECUTE || !(flags & FAULT_FLAG_USER) ||
	       address - instruction_pointer(task_pt_regs(current)) >= INSTRUCTION_SIZE_MAX;
}

/* It is the monitor that knows whether this CPU may have the page, and that logs it if not. */
int keel_sealed_fault(struct mm_struct *mm, unsigned long address, unsigned int flags)
{
	struct realm *realm = keel_find_realm(mm);
	const struct keel_range *range = realm ? range_at(realm, address) : NULL;
	struct page *page;
	int error;

	if (!range || is_guard(range, address & PAGE_MASK) || !is_permitted(range, address, flags))
		return VM_FAULT_SIGSEGV;
	page = keel_new_sealed_page(address & PAGE_MASK, __GFP_ZERO);
	if (!page)
		return VM_FAULT_OOM;
	mutex_lock(&realm->lock);
	error = keel_seal_page(realm, page);
	mutex_unlock(&realm->lock);
	return error == -ENOMEM ? VM_FAULT_OOM : error ? VM_FAULT_SIGSEGV : 0;
}
