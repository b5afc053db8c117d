/* SPDX-License-Identifier: GPL-2.0-only */
/* The kernel's side of the vault, as the Binder driver uses it. Nothing here decides a right. */
#ifndef _KEEL_BINDER_H
#define _KEEL_BINDER_H

#include <linux/kref.h>
#include <linux/llist.h>
#include <linux/mutex.h>

#include <keel/call.h>
#include <keel/rights.h>
#include <keel/store.h>

struct vm_area_struct;

/* Where each driver keeps a handle's number, and whom SELinux takes a connection for. */
#ifdef KEEL_HAS_BINDER_ONE_LOCK
#define keel_handle_of(ref) ((ref)->desc)
#else
#define keel_handle_of(ref) ((ref)->data.desc)
#endif
#ifdef KEEL_HAS_BINDER_TASK_SUBJECT
#define keel_subject_of(proc) ((proc)->tsk)
#else
#define keel_subject_of(proc) ((proc)->cred)
#endif

struct keel_store {
	struct kref users;
	struct list_head link;
	struct mutex lock; /* over every call but SEND, so its holder sees the cells stand still */
	const struct keel_cell *cells; /* NULL once closed */
	u32 number;
	pid_t pid;
	const void *context;
	bool untidy; /* something has ended since the last sweep */
};

/* Keeps a hold from being released: its handle has a use, and so has each call in progress. */
struct keel_pin {
	refcount_t users;
	u16 number; /* of the store */
	u16 index;
	struct keel_store *store;
	struct llist_node link;
};

/* One grant or delegation, from the reading of its terms until it can no longer be undone. */
struct keel_gift {
	struct keel_vault_request request;
	struct keel_terms terms;
	struct keel_terms __user *source;
	struct keel_store *store;
	struct keel_gift *next;
	bool is_new;
};

struct keel_sending {
	struct keel_pin *pin;
	struct keel_gift *gifts;
};

/* stores.c */
u64 keel_running_party(void);
struct keel_store *keel_open_store(const struct keel_store_request *request, const void *context);
void keel_close_store(struct keel_store *store);
void keel_put_store(struct keel_store *store);
int keel_map_store(struct keel_store *store, struct vm_area_struct *vma);
void keel_release(struct keel_pin *pin);
/* Frees what has been released or revoked, and in `also` what has expired. Takes their locks. */
#define KEEL_EVERY_STORE ((struct keel_store *)-1)
void keel_reclaim(struct keel_store *also);

/* grants.c */
struct keel_gift *keel_read_terms(u64 address);
/* These two need the lock of the gift's store. The first returns a new hold's pin in `made`. */
int keel_make_gift(struct keel_gift *gift, struct keel_pin **made);
int keel_address_to_holder(struct keel_gift *gift, u64 earlier_grant);
int keel_report_gift(struct keel_gift *gift, int error);
void keel_end_gifts(struct keel_gift *gifts, bool keep);
int keel_narrow(const struct keel_narrow_request *narrow, const void *managed_context);
int keel_rights_held(const struct keel_pin *pin, struct keel_held_request *held);

/* listing.c */
int keel_list_own(struct keel_listed __user *listed);

static inline struct keel_pin *keel_pin(struct keel_pin *pin)
{
	if (pin)
		refcount_inc(&pin->users);
	return pin;
}

static inline void keel_unpin(struct keel_pin **place)
{
	struct keel_pin *pin = *place;

	if (!pin)
		return;
	*place = NULL;
	if (refcount_dec_and_test(&pin->users))
		keel_release(pin);
}

/* If the monitor refuses, as for an inherited descriptor, the call goes with no rights. */
static inline void keel_send(struct keel_sending *sending, struct keel_pin **in_buffer)
{
	struct keel_pin *pin = sending->pin;

	if (!pin)
		return;
	if (likely(!keel_call(KEEL_CALL_SEND, pin->number, pin->index, 0).status))
		swap(*in_buffer, sending->pin);
}

static inline void keel_end_sending(struct keel_sending *sending, bool sent)
{
	keel_unpin(&sending->pin);
	if (unlikely(sending->gifts))
		keel_end_gifts(sending->gifts, sent);
}

static inline u32 keel_delivered_flags(u32 flags, const struct keel_pin *pin)
{
	return (u16)flags | (pin ? (u32)pin->index << KEEL_TRANSACTION_HOLD_SHIFT : 0);
}

#endif
