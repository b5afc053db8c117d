/* SPDX-License-Identifier: BSD-3-Clause OR GPL-2.0-only */
/* What Keel adds to the Binder device. Programs use it through <keel/binder.h>. */
#ifndef KEEL_RIGHTS_H
#define KEEL_RIGHTS_H

#include <linux/ioctl.h>
#include <linux/types.h>
#ifndef __KERNEL__
#include <stdint.h>
#endif

#include "vault.h"

#define KEEL_RIGHTS_VERSION 1

/* What to give. The flags are KEEL_NO_DELEGATION, _SAME_APP, _PREFIX, _AT_MOST and _AS_MANAGER. */
struct keel_terms {
	uint32_t rights;
	uint32_t flags;
	uint64_t lifetime_ms; /* 0: as long as its parent */
	union {
		const char *uri; /* NULL: the whole object */
		uint64_t uri_address;
	};

	/* The kernel fills these in. */
	uint64_t grant; /* its id, or 0 if nothing was given */
	uint32_t given;
	int32_t error; /* 0 or a negative errno */
};

/* In the flags of a handle in a transaction: its cookie is the address of a struct keel_terms. */
#define KEEL_HANDLE_HAS_TERMS 0x40000000U
#define KEEL_TERMS_PER_TRANSACTION 16

/* To a process with a store, this part of a transaction's flags is the caller's hold, or 0. */
#define KEEL_TRANSACTION_HOLD_SHIFT 16

/* Where in the device to map the store from, read-only and whole. */
#define KEEL_STORE_OFFSET 0x40000000

struct keel_store_request {
	uint64_t size;
	uint64_t label; /* the address of a context, or 0 for the process's own */
};

struct keel_give_request {
	uint64_t terms;	       /* their address */
	uint64_t to_holder_of; /* a grant that this process gave, or 0 for the next field */
	uint32_t to_owner_of;  /* a handle */
	uint32_t handle;
};

struct keel_narrow_request {
	uint64_t grant;
	uint64_t lifetime_ms; /* 0: no sooner than before */
	uint32_t rights;      /* to keep */
	uint32_t revoke;      /* 0 or 1 */
};

struct keel_held_request {
	uint64_t uri; /* its address, or 0 */
	uint32_t handle;
	uint32_t rights; /* the answer */
};

#define KEEL_LISTED_OWN 0x100U	    /* this process is the holder */
#define KEEL_LISTED_RELEASED 0x200U /* the holder is gone, and what it delegated remains */

struct keel_listed {
	uint64_t cursor; /* 0 to start; the kernel advances it */
	uint64_t grant;
	uint64_t parent;  /* 0 if it came from the context manager */
	uint64_t left_ms; /* 0 if it does not expire */
	uint32_t rights;  /* as its ancestors and the ceiling leave them */
	uint32_t flags;
	int32_t holder_pid;
	int32_t giver_pid; /* 0 for the context manager */
	int32_t service_pid;
	uint32_t handle; /* the holder's */
	char uri[KEEL_URI_MAX + 8];
};

#define KEEL_IOCTL_TYPE 'K'
#define KEEL_IOCTL_VERSION _IO(KEEL_IOCTL_TYPE, 0) /* returns it */
#define KEEL_IOCTL_OPEN_STORE _IOW(KEEL_IOCTL_TYPE, 1, struct keel_store_request)
#define KEEL_IOCTL_GIVE _IOW(KEEL_IOCTL_TYPE, 2, struct keel_give_request)
#define KEEL_IOCTL_NARROW _IOW(KEEL_IOCTL_TYPE, 3, struct keel_narrow_request)
#define KEEL_IOCTL_HELD _IOWR(KEEL_IOCTL_TYPE, 4, struct keel_held_request)
#define KEEL_IOCTL_LIST _IOWR(KEEL_IOCTL_TYPE, 5, struct keel_listed) /* returns 0 at the end */
#define KEEL_IOCTL_OWNER _IOW(KEEL_IOCTL_TYPE, 6, uint32_t) /* of a handle: returns a pid */

#endif
