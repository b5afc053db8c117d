// SPDX-License-Identifier: GPL-2.0-only
/*
 * Each thread's level. The monitor knows only CPUs, so a CPU leaves the level with the thread and
 * enters it again with the thread. In between, the thread's claim keeps the way back open.
 */
#include <linux/hashtable.h>

#include "internal.h"

/* Only its own thread changes it, and with interrupts off. */
struct thread {
	struct hlist_node node;
	struct rcu_head rcu;
	struct task_struct *task;
	struct realm *realm;
	unsigned int level;
	unsigned int held;     /* a bit for each level above 0 on which it has a claim */
	unsigned int borrowed; /* those claims that are the parent's, which waits in vfork */
};

static DEFINE_HASHTABLE(threads, 8);
static DEFINE_SPINLOCK(threads_lock);

static struct thread *thread_of(struct task_struct *task)
{
	struct thread *thread;

	if (!keel_has_risen(task))
		return NULL;
	rcu_read_lock();
	hash_for_each_possible_rcu(threads, thread, node, (unsigned long)task)
	{
		if (thread->task == task)
			break;
	}
	rcu_read_unlock();
	return thread;
}

static struct thread *new_thread(struct task_struct *task, struct realm *realm)
{
	struct thread *thread = kzalloc(sizeof(*thread), GFP_KERNEL_ACCOUNT);
	unsigned long flags;

	if (!thread)
		return NULL;
	thread->task = task;
	thread->realm = realm;
	spin_lock_irqsave(&threads_lock, flags);
	hash_add_rcu(threads, &thread->node, (unsigned long)task);
	spin_unlock_irqrestore(&threads_lock, flags);
	set_tsk_thread_flag(task, TIF_KEEL_LEVELS);
	return thread;
}

/* A task that is freed before it has run may still have its parent's flag, and no record. */
void keel_forget_thread(struct task_struct *task)
{
	struct thread *thread = thread_of(task);
	unsigned long flags;

	clear_tsk_thread_flag(task, TIF_KEEL_LEVELS);
	if (!thread)
		return;
	spin_lock_irqsave(&threads_lock, flags);
	hash_del_rcu(&thread->node);
	spin_unlock_irqrestore(&threads_lock, flags);
	kfree_rcu(thread, rcu);
}

static int make_view(struct realm *realm, unsigned int level)
{
	struct keel_reply reply;
	int error = 0;

	mutex_lock(&realm->lock);
	reply = take_step(KEEL_LEVELS_GROW_VIEW, realm->mm, 0, level);
	while (!error && reply.status == KEEL_NEEDS_TABLE)
		error = keel_lend_table(realm, KEEL_LEVELS_GROW_VIEW, reply.value, level, &reply);
	mutex_unlock(&realm->lock);
	return error ?: reply.status ? -EPERM : 0;
}

static enum keel_entering way_to(const struct thread *thread, unsigned int level)
{
	unsigned int held;

	if (!level || thread->held & BIT(level))
		return KEEL_ENTER_CLAIMED;
	for (held = thread->held; held; held &= held - 1) {
		if (thread->realm->layout.sees[__ffs(held)] & BIT(level))
			return KEEL_ENTER_BELOW;
	}
	return KEEL_ENTER_LEASED;
}

static __always_inline unsigned long move(struct thread *thread, unsigned int level,
					  unsigned int keep)
{
	unsigned int held = ((thread->held & keep) | BIT(level)) & ~1U;
	unsigned long flags, status;

	local_irq_save(flags);
	status = keel_call(KEEL_CALL_SWITCH_LEVEL, level, way_to(thread, level),
			   thread->held & ~held & ~thread->borrowed)
			 .status;
	if (likely(!status)) {
		thread->level = level;
		thread->held = held;
		thread->borrowed &= held;
	}
	local_irq_restore(flags);
	return status;
}

long keel_switch_level(unsigned long level, unsigned long keep)
{
	struct thread *thread = thread_of(current);
	unsigned long status;
	long former;
	int error;

	if (unlikely(!thread)) {
		struct realm *realm = keel_find_realm(current->mm);

		if (!realm)
			return -ESRCH;
		thread = new_thread(current, realm);
		if (!thread)
			return -ENOMEM;
	}
	if (level >= KEEL_LEVELS || !thread->realm->layout.sees[level])
		return -EDOM;
	former = KEEL_STATE(thread->level, thread->held);
	while (unlikely((status = move(thread, level, keep)) == KEEL_NEEDS_TABLE)) {
		error = make_view(thread->realm, level);
		if (error)
			return error;
	}
	return likely(!status) ? former : status == KEEL_NO_LEASE ? -EKEYEXPIRED : -EPERM;
}

long keel_level_state(void)
{
	const struct thread *thread = thread_of(current);

	return thread ? KEEL_STATE(thread->level, thread->held) : 0;
}

bool keel_holds_a_level(void)
{
	return keel_level_state();
}

void keel_leave_level(void)
{
	if (KEEL_STATE_LEVEL(keel_level_state()))
		keel_call(KEEL_CALL_SWITCH_LEVEL, 0, KEEL_ENTER_CLAIMED, 0);
}

/* If this is refused the thread stays at level 0, and dies of its next touch of a sealed page. */
void keel_resume_level(void)
{
	unsigned int level = KEEL_STATE_LEVEL(keel_level_state());

	if (level)
		keel_call(KEEL_CALL_SWITCH_LEVEL, level, KEEL_ENTER_CLAIMED, 0);
}

/* At exit and exec. */
void keel_drop_levels(void)
{
	struct thread *thread = thread_of(current);

	if (thread && thread->held)
		move(thread, 0, 0);
	keel_forget_thread(current);
}

int keel_fork_levels(unsigned long clone_flags, struct task_struct *child)
{
	const struct thread *parent = thread_of(current);
	struct realm *realm = keel_find_realm(current->mm);
	unsigned int held = parent ? parent->held : 0;
	bool shared = child->mm == current->mm;
	struct thread *thread;
	int error;

	clear_tsk_thread_flag(child, TIF_KEEL_LEVELS);
	if (!realm || (shared && !(clone_flags & CLONE_VFORK)))
		return 0;
	if (!shared) {
		error = keel_copy_realm(realm, child->mm, held);
		if (error)
			return error;
		realm = keel_find_realm(child->mm);
	}
	if (!held)
		return 0;
	thread = new_thread(child, realm);
	if (!thread)
		return -ENOMEM;
	thread->level = parent->level;
	thread->held = held;
	thread->borrowed = shared ? held : 0;
	return thread->level ? make_view(realm, thread->level) : 0;
}
