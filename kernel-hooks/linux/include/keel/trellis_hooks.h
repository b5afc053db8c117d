/* SPDX-License-Identifier: GPL-2.0-only */
/* What the anchored edits for levels call. A process without levels pays one test for each. */
#ifndef _KEEL_TRELLIS_HOOKS_H
#define _KEEL_TRELLIS_HOOKS_H

#include <linux/mm.h>
#include <linux/nsproxy.h>
#include <linux/sched.h>

#include <keel/trellis.h>

/* Spare bits, so that no widely used structure need change. */
#define MMF_KEEL_LEVELS 30
#define TIF_KEEL_LEVELS 30 /* the thread has a record */

extern const struct vm_special_mapping keel_sealed_mapping;

long keel_trellis_request(unsigned long request, unsigned long a, unsigned long b);
int keel_sealed_fault(struct mm_struct *mm, unsigned long address, unsigned int flags);
bool keel_find_sealed(struct mm_struct *mm, unsigned long start, unsigned long end);
void keel_end_levels(struct mm_struct *mm);

int keel_fork_levels(unsigned long clone_flags, struct task_struct *child);
void keel_leave_level(void);
void keel_resume_level(void);
void keel_drop_levels(void);
void keel_forget_thread(struct task_struct *task);
bool keel_holds_a_level(void);

static inline bool keel_has_levels(const struct mm_struct *mm)
{
	return unlikely(mm && test_bit(MMF_KEEL_LEVELS, &mm->flags));
}

static inline bool keel_has_risen(struct task_struct *task)
{
	return unlikely(test_tsk_thread_flag(task, TIF_KEEL_LEVELS));
}

static inline bool keel_is_raised(void)
{
	return keel_has_risen(current) && keel_holds_a_level();
}

static inline bool keel_is_sealed(const struct vm_area_struct *vma)
{
	return unlikely(vma->vm_flags & VM_PFNMAP) && vma->vm_private_data == &keel_sealed_mapping;
}

static inline bool keel_touches_sealed(struct mm_struct *mm, unsigned long start, unsigned long end)
{
	return keel_has_levels(mm) && keel_find_sealed(mm, start, end);
}

/* Stands in for the step of a fork that follows the copy of the mm, and fails as that would. */
static inline int keel_fork_levels_first(unsigned long clone_flags, struct task_struct *child)
{
	int error = keel_has_levels(current->mm) ? keel_fork_levels(clone_flags, child) : 0;

	return error ?: copy_namespaces(clone_flags, child);
}

#endif
