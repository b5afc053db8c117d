// SPDX-License-Identifier: GPL-2.0-only
/* A space's id has its ASID in the low bits, which is where the kernel's TLB flushes look. */
#include <asm/pgalloc.h>

#include "internal.h"

void *keel_alloc_root(void)
{
	return keel_table_address(keel_alloc_user_table(KEEL_ROOT_LEVEL));
}

int keel_create_space(struct mm_struct *mm)
{
	bool forked = mm->task_size; /* exec's starts as zeroes, and fork's as a copy */
	struct keel_reply reply = keel_call(KEEL_CALL_CREATE_SPACE, __pa(mm->pgd), forked, 0);

	if (reply.status)
		return -ENOMEM;
	atomic64_set(&mm->context.id, reply.value);
	return 0;
}

void keel_free_root(struct mm_struct *mm, void *root)
{
	u64 space = atomic64_read(&mm->context.id);

	/* A root that is still registered cannot serve again, so it is better lost. */
	if (space && WARN_ON_ONCE(keel_call(KEEL_CALL_DESTROY_SPACE, space, 0, 0).status))
		return;
	keel_free_table(virt_to_page(root));
}

void keel_switch_space(struct mm_struct *mm)
{
	u64 space = atomic64_read(&mm->context.id);

	/* Going on would run this task in the last one's memory. */
	BUG_ON(keel_call(KEEL_CALL_SWITCH_SPACE, space, 0, 0).status);
}
