/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * Part of binder.c, for the driver with one mutex. That covers every record, so the later
 * driver's locks and temporary uses come to nothing. It is taken before a store's lock.
 */

#define binder_proc_lock(proc) ((void)0)
#define binder_proc_unlock(proc) ((void)0)
#define binder_proc_dec_tmpref(proc) ((void)0)
#define binder_put_node(node) ((void)0)
#define binder_get_ref_olocked binder_get_ref
#define binder_get_ref_for_node_olocked(proc, node, unused) keel_find_ref(proc, node)
#define binder_get_node_from_ref(proc, handle, strong, unused) keel_find_node(proc, handle, strong)

#define keel_owner_of(node) ((node)->proc)
#define keel_context_of(proc) (&binder_context_mgr_node)

/* The driver's own search would make the reference if there were none. */
static struct binder_ref *keel_find_ref(struct binder_proc *proc, struct binder_node *node)
{
	struct rb_node *place = proc->refs_by_node.rb_node;

	while (place) {
		struct binder_ref *ref = rb_entry(place, struct binder_ref, rb_node_node);

		if (ref->node == node)
			return ref;
		place = node < ref->node ? place->rb_left : place->rb_right;
	}
	return NULL;
}

static struct binder_node *keel_find_node(struct binder_proc *proc, u32 handle, bool strong)
{
	struct binder_ref *ref = binder_get_ref(proc, handle, strong);

	return ref ? ref->node : NULL;
}

static const void *keel_managed_context(struct binder_proc *proc)
{
	struct binder_node *manager = binder_context_mgr_node;

	return manager && manager->proc == proc ? keel_context_of(proc) : NULL;
}

#include <keel/binder_driver.h>

/* The driver has just counted the receiver's reference, and will not undo that if this fails. */
static int keel_give_with_handle(struct keel_sending *sending, struct binder_proc *proc,
				 const struct flat_binder_object *sent, struct binder_ref *received)
{
	int error;

	if (!(sent->flags & KEEL_HANDLE_HAS_TERMS))
		return 0;
	error = keel_give(sending, proc, sent->handle, sent->cookie, received->proc, 0);
	if (error)
		binder_dec_ref(received, sent->type == BINDER_TYPE_HANDLE);
	return error;
}

static long keel_locked_ioctl(struct binder_proc *proc, unsigned int command, void __user *argument)
{
	long result;

	binder_lock(__func__);
	result = keel_binder_ioctl(proc, command, argument);
	binder_unlock(__func__);
	return result;
}

#define keel_binder_ioctl keel_locked_ioctl

/* The driver frees the buffers that the process never did without looking inside them. */
static void keel_end_connection(struct binder_proc *proc)
{
	struct binder_buffer *buffer, *next;

	if (!proc->keel_store)
		return;
	rbtree_postorder_for_each_entry_safe(buffer, next, &proc->allocated_buffers, rb_node)
		keel_unpin(&buffer->keel_pin);
	keel_close_store(proc->keel_store);
}
