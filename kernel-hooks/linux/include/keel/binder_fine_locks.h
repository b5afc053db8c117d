/* SPDX-License-Identifier: GPL-2.0-only */
/* Part of binder.c: the hooks that take the driver's locks. A store's lock comes before those. */

#define keel_context_of(proc) ((proc)->context)

/* NULL if the node is dead. binder_proc_dec_tmpref() must follow. */
static struct binder_proc *keel_owner_of(struct binder_node *node)
{
	struct binder_proc *owner;

	binder_node_inner_lock(node);
	owner = node->proc;
	if (owner)
		owner->tmp_ref++;
	binder_node_inner_unlock(node);
	return owner;
}

static const void *keel_managed_context(struct binder_proc *proc)
{
	struct binder_context *context = proc->context;
	bool manages;

	mutex_lock(&context->context_mgr_node_lock);
	manages =
		context->binder_context_mgr_node && context->binder_context_mgr_node->proc == proc;
	mutex_unlock(&context->context_mgr_node_lock);
	return manages ? context : NULL;
}

#include <keel/binder_driver.h>

static int keel_translate_handle(struct flat_binder_object *object, struct binder_transaction *t,
				 struct binder_thread *thread, struct keel_sending *sending)
{
	struct flat_binder_object sent = *object;
	int error;

	object->flags &= ~KEEL_HANDLE_HAS_TERMS;
	error = binder_translate_handle(object, t, thread);
	/* A handle that goes back to its owner becomes the object, which needs no rights. */
	if (error || !(sent.flags & KEEL_HANDLE_HAS_TERMS) || object->hdr.type != sent.hdr.type)
		return error;
	error = keel_give(sending, thread->proc, sent.handle, sent.cookie, t->to_proc, 0);
	if (error)
		binder_dec_ref_for_handle(t->to_proc, object->handle,
					  sent.hdr.type == BINDER_TYPE_HANDLE, NULL);
	return error;
}

/* The driver frees the buffers that the process never did without looking inside them. */
static void keel_end_connection(struct binder_proc *proc)
{
	struct binder_buffer *buffer;

	if (!proc->keel_store)
		return;
	mutex_lock(&proc->alloc.mutex);
	list_for_each_entry(buffer, &proc->alloc.buffers, entry)
		keel_unpin(&buffer->keel_pin);
	mutex_unlock(&proc->alloc.mutex);
	keel_close_store(proc->keel_store);
}
