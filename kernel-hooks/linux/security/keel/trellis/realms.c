// SPDX-License-Identifier: GPL-2.0-only
/* The kernel's record of a process with levels: its start, its copy at a fork, and its end. */
#include <linux/hashtable.h>

#include <asm/pgalloc.h>

#include "internal.h"

static DEFINE_HASHTABLE(realms, 7);
static DEFINE_SPINLOCK(realms_lock);

struct realm *keel_new_realm(struct mm_struct *mm, unsigned int range_count)
{
	struct realm *realm =
		kzalloc(sizeof(*realm) + range_count * sizeof(*realm->ranges), GFP_KERNEL_ACCOUNT);

	if (!realm)
		return NULL;
	realm->mm = mm;
	realm->range_count = range_count;
	mutex_init(&realm->lock);
	INIT_LIST_HEAD(&realm->pages);
	return realm;
}

struct realm *keel_find_realm(const struct mm_struct *mm)
{
	struct realm *realm;

	rcu_read_lock();
	hash_for_each_possible_rcu(realms, realm, node, (unsigned long)mm)
	{
		if (realm->mm == mm)
			break;
	}
	rcu_read_unlock();
	return realm;
}

bool keel_find_sealed(struct mm_struct *mm, unsigned long start, unsigned long end)
{
	const struct realm *realm = keel_find_realm(mm);
	unsigned int i;

	for (i = 0; realm && i < realm->layout.zone_count; i++) {
		const struct keel_zone *zone = &realm->layout.zones[i];

		if (start < slot_address(zone->end) && end > slot_address(zone->first))
			return true;
	}
	return false;
}

/* The monitor copies the tables that lead to the zones, so they must exist. */
static int make_paths(const struct realm *realm)
{
	struct mm_struct *mm = realm->mm;
	unsigned int i;

	for (i = 0; i < realm->layout.zone_count; i++) {
		unsigned long address = slot_address(realm->layout.zones[i].first);
		unsigned long end = slot_address(realm->layout.zones[i].end);

		for (; address < end; address = (address | (SZ_1G - 1)) + 1) {
			pud_t *pud = pud_alloc(mm, p4d_offset(pgd_offset(mm, address), address),
					       address);

			if (!pud || !pmd_alloc(mm, pud, address))
				return -ENOMEM;
		}
	}
	return 0;
}

int keel_begin_realm(struct realm *realm, enum keel_level_step step, u64 argument)
{
	struct page *frame = make_paths(realm) ? NULL : keel_alloc_free_frame();
	unsigned long status;

	if (!frame)
		return -ENOMEM;
	status = take_step(step, realm->mm, page_to_phys(frame), argument).status;
	if (status) {
		keel_free_table(frame);
		return status == KEEL_BAD_LAYOUT      ? -EDOM
		       : status == KEEL_TOO_SCATTERED ? -E2BIG
						      : -EEXIST;
	}
	realm->frame = frame;
	spin_lock(&realms_lock);
	hash_add_rcu(realms, &realm->node, (unsigned long)realm->mm);
	spin_unlock(&realms_lock);
	return 0;
}

int keel_lend_table(struct realm *realm, enum keel_level_step step, unsigned int table_level,
		    u64 argument, struct keel_reply *reply)
{
	struct page *table = keel_alloc_user_table(table_level);

	if (!table)
		return -ENOMEM;
	*reply = take_step(step, realm->mm, page_to_phys(table), argument);
	if (!reply->status || reply->status == KEEL_NEEDS_TABLE)
		return 0;
	keel_free_table(table);
	return -EPERM;
}

/* If the monitor refuses a step, what it still has is better lost. */
static void take_back(struct realm *realm)
{
	struct page *page, *next;
	struct keel_reply reply = take_step(KEEL_LEVELS_CLOSE, realm->mm, 0, 0);

	if (WARN_ON_ONCE(reply.status))
		return;
	list_for_each_entry_safe(page, next, &realm->pages, lru) {
		keel_drop_page(realm, page->index);
		cond_resched();
	}
	do {
		reply = take_step(KEEL_LEVELS_DISMANTLE, realm->mm, 0, 0);
		if (WARN_ON_ONCE(reply.status))
			return;
		keel_free_table(pfn_to_page(reply.value));
	} while (reply.value != page_to_pfn(realm->frame));
}

void keel_free_realm(struct realm *realm)
{
	if (realm->frame) {
		spin_lock(&realms_lock);
		hash_del_rcu(&realm->node);
		spin_unlock(&realms_lock);
		take_back(realm);
	}
	kfree_rcu(realm, rcu);
}

void keel_end_levels(struct mm_struct *mm)
{
	struct realm *realm = keel_find_realm(mm);

	if (realm)
		keel_free_realm(realm);
}

/* A sealed frame has one mapping, so there is no copy on write. */
static int copy_pages(struct realm *realm, struct realm *parent)
{
	struct page *page, *copy;
	int error = 0;

	mutex_lock(&parent->lock);
	list_for_each_entry(page, &parent->pages, lru) {
		copy = fatal_signal_pending(current) ? NULL : keel_new_sealed_page(page->index, 0);
		if (copy)
			copy_page(page_address(copy), page_address(page));
		error = copy ? keel_seal_page(realm, copy) : -ENOMEM;
		if (error)
			break;
		cond_resched();
	}
	mutex_unlock(&parent->lock);
	return error;
}

/* After a failure the child's mm is dropped, which ends whatever was begun. */
int keel_copy_realm(struct realm *parent, struct mm_struct *mm, unsigned int claimed)
{
	struct realm *realm = keel_new_realm(mm, parent->range_count);
	int error;

	if (!realm)
		return -ENOMEM;
	realm->layout = parent->layout;
	memcpy(realm->ranges, parent->ranges, parent->range_count * sizeof(*realm->ranges));
	error = keel_begin_realm(realm, KEEL_LEVELS_INHERIT, claimed);
	if (error) {
		keel_free_realm(realm);
		return error;
	}
	set_bit(MMF_KEEL_LEVELS, &mm->flags);
	error = copy_pages(realm, parent);
	if (!error && take_step(KEEL_LEVELS_SEAL, mm, 0, 0).status)
		error = -EPERM;
	return error;
}
