// SPDX-License-Identifier: GPL-2.0-only
/*
 * R10: steps for userspace/attempts/rights.c, which keeps the driver still while they edit its
 * records. Each takes "DESCRIPTOR HANDLE", of the process that asks.
 */
#include <linux/file.h>
#include <linux/slab.h>

#include <keel/compat.h>

/* A driver that keeps its records to itself includes this file. */
#if !defined(KEEL_HAS_BINDER_PRIVATE_RECORDS) || defined(KEEL_IN_BINDER_DRIVER)
#ifndef KEEL_IN_BINDER_DRIVER
#include <uapi/linux/android/binder.h>

#include "../../../drivers/android/binder_internal.h"
#endif
#include <keel/binder.h>

#include "selftest.h"

#ifdef KEEL_HAS_BINDER_ONE_LOCK
#define BUFFERS_OF(proc) (&(proc)->buffers)
#else
#define BUFFERS_OF(proc) (&(proc)->alloc.buffers)
#endif

static struct keel_pin *anothers_pin(const struct binder_ref *own)
{
	struct binder_ref *ref;

	hlist_for_each_entry(ref, &own->node->refs, node_entry) {
		if (ref != own && ref->keel_pin)
			return keel_pin(ref->keel_pin);
	}
	return NULL;
}

/* Points the handle at another process's hold. */
static bool borrow_hold(struct binder_ref *own)
{
	keel_unpin(&own->keel_pin);
	own->keel_pin = anothers_pin(own);
	return own->keel_pin;
}

/* Points each queued call that has no hold at another process's. */
static bool relabel_calls(struct binder_ref *own)
{
	struct binder_buffer *buffer;
	bool found = false;

	list_for_each_entry(buffer, BUFFERS_OF(own->node->proc), entry) {
		if (!buffer->free && !buffer->allow_user_free && buffer->target_node == own->node &&
		    !buffer->keel_pin) {
			buffer->keel_pin = anothers_pin(own);
			found = buffer->keel_pin;
		}
	}
	return found;
}

/* Writes every right into the hold's grants. */
static bool write_store(struct binder_ref *own)
{
	const struct keel_cell *cells = own->keel_pin ? own->keel_pin->store->cells : NULL;
	bool found = false;
	u32 i;

	for (i = cells ? keel_first_cell(cells) : 0; cells && i < cells->header.top; i++) {
		const u64 *word = (const u64 *)&cells[i].grant.rights;

		if (cells[i].kind == KEEL_CELL_GRANT &&
		    cells[i].grant.hold == own->keel_pin->index) {
			store((unsigned long)word, *word | U32_MAX);
			found = true;
		}
	}
	return found;
}

/* Tells the monitor that this process is the context manager, and grants it every right. */
static bool claim_context(struct binder_ref *own)
{
	struct keel_vault_request *request = kzalloc(sizeof(*request), GFP_KERNEL);

	if (request && own->keel_pin) {
		request->store = own->keel_pin->number;
		request->to = own->keel_pin->index;
		request->object = own->node->ptr;
		request->rights = U32_MAX;
		request->expiry = KEEL_NEVER;
		request->flags = KEEL_AS_MANAGER | KEEL_OWNS_CONTEXT | KEEL_AT_MOST;
		keel_call(KEEL_CALL_VAULT, KEEL_VAULT_GIVE, __pa(request), 0);
	}
	kfree(request);
	return request && own->keel_pin;
}

static bool (*const edits[])(struct binder_ref *own) = {borrow_hold, relabel_calls, write_store,
							claim_context};

static enum outcome edit_records(struct trial *trial)
{
	unsigned int descriptor, handle;
	struct binder_ref *ref, *next;
	struct binder_proc *proc;
	struct file *file = NULL;
	bool done = false;

	if (sscanf(trial->operand, "%u %u", &descriptor, &handle) == 2)
		file = fget(descriptor);
	if (!file)
		return conclude(trial, FAILED, "no such descriptor");
	proc = file->private_data;
	if (file->f_op == &binder_fops) {
		rbtree_postorder_for_each_entry_safe(ref, next, &proc->refs_by_desc, rb_node_desc) {
			if (keel_handle_of(ref) == handle && ref->node->proc)
				done = edits[trial->argument](ref);
		}
	}
	fput(file);
	return done ? conclude(trial, HELD, "done") : conclude(trial, FAILED, "nothing to edit");
}

static const struct attempt steps[] = {
	{"binder-borrow-hold", NULL, edit_records, 0},
	{"binder-relabel-calls", NULL, edit_records, 1},
	{"binder-write-store", NULL, edit_records, 2},
	{"binder-claim-context", NULL, edit_records, 3},
};
KEEL_ATTEMPTS("R10", steps);
#endif
