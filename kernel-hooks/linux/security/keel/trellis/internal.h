/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * Sealed pages are in none of the kernel's tables, so nothing that walks those can find one: no
 * pinning, swapping, merging, tracing or dumping. Their addresses are kept by special mappings.
 */
#ifndef KEEL_TRELLIS_INTERNAL_H
#define KEEL_TRELLIS_INTERNAL_H

#include <linux/mutex.h>
#include <linux/slab.h>

#include <keel/levels.h>
#include <keel/trellis_hooks.h>

#include "../internal.h"

struct realm {
	struct hlist_node node;
	struct rcu_head rcu;
	struct mm_struct *mm;
	struct page *frame; /* the monitor's record; NULL until it has one */

	struct mutex lock;	/* over `pages`, and each exchange about a table */
	struct list_head pages; /* each has its address in `index` */

	struct keel_layout layout;
	unsigned int range_count;
	struct keel_range ranges[]; /* in ascending order */
};

extern struct keel_levels keel_levels; /* only the monitor writes it */

static inline u32 space_of(const struct mm_struct *mm)
{
	return atomic64_read(&mm->context.id);
}

static inline struct keel_reply take_step(enum keel_level_step step, const struct mm_struct *mm,
					  u64 a, u64 b)
{
	return keel_call(KEEL_CALL_LEVELS, KEEL_LEVEL_STEP(step, space_of(mm)), a, b);
}

static inline unsigned long slot_address(u32 slot)
{
	return (unsigned long)slot << KEEL_SLOT_SHIFT;
}

/* realms.c. A realm lasts as long as its mm has users. */
struct realm *keel_new_realm(struct mm_struct *mm, unsigned int range_count);
struct realm *keel_find_realm(const struct mm_struct *mm);
int keel_begin_realm(struct realm *realm, enum keel_level_step step, u64 argument);
void keel_free_realm(struct realm *realm);
int keel_copy_realm(struct realm *parent, struct mm_struct *mm, unsigned int claimed);
int keel_lend_table(struct realm *realm, enum keel_level_step step, unsigned int table_level,
		    u64 argument, struct keel_reply *reply);

/* memory.c */
struct page *keel_new_sealed_page(unsigned long address, gfp_t flags);
int keel_seal_page(struct realm *realm, struct page *page);
void keel_drop_page(struct realm *realm, unsigned long address);
int keel_discard(struct realm *realm, unsigned long start, unsigned long length);

/* register.c */
int keel_register_levels(struct keel_program __user *program);

/* threads.c */
long keel_switch_level(unsigned long level, unsigned long keep);
long keel_level_state(void);

#endif
