/* SPDX-License-Identifier: BSD-3-Clause OR GPL-2.0-only */
/* The vault's calls and limits. docs/capabilities.md explains the words, and docs/abi.md the calls.
 */
#ifndef KEEL_VAULT_H
#define KEEL_VAULT_H

#ifdef __KERNEL__
#include <linux/types.h>
#else
#include <stdint.h>
#endif

#define KEEL_VAULT_MAX (32U << 20)
#define KEEL_STORE_UNIT (32U << 10) /* a store is whole units, and has the number of its first */
#define KEEL_STORE_MAX (4U << 20)
#define KEEL_URI_MAX 768
#define KEEL_URI_SLASHES_MAX 32
#define KEEL_DEPTH_MAX 8   /* delegations below a grant of the context manager's */
#define KEEL_PARENTS_MAX 8 /* grants that one delegation draws on */
#define KEEL_NEVER (~(uint64_t)0)

/* These stay with a grant. */
#define KEEL_NO_DELEGATION 0x1U
#define KEEL_SAME_APP 0x2U /* it and its descendants stay within the holder's app */
#define KEEL_PREFIX 0x4U   /* the URI, and every path below it */
#define KEEL_GRANT_FLAGS 0x7U

/* These say how to give. */
#define KEEL_AT_MOST 0x8U     /* leave out the rights that cannot be given, and do not refuse */
#define KEEL_AS_MANAGER 0x10U /* make new rights, where a delegation passes on one's own */
#define KEEL_TERMS_FLAGS 0x1fU

/* These are the kernel's. */
#define KEEL_OWNS_CONTEXT 0x20U /* the caller is the manager of the store's Binder context */
#define KEEL_REVOKE 0x40U

/* A grant's id is a serial number, its store, and its bucket there. Its top bit is 0. */
#define KEEL_GRANT_ID(serial, store, bucket) \
	((uint64_t)(serial) << 27 >> 1 | (store) << 16 | (bucket))
#define KEEL_GRANT_STORE(id) ((uint32_t)((id) >> 16) & 0x3ffU)
#define KEEL_GRANT_BUCKET(id) ((uint32_t)(id)&0xffffU)

enum keel_vault_step {
	KEEL_VAULT_DONATE,  /* (block): the next 2 MiB, for good */
	KEEL_VAULT_JOIN,    /* () -> the running space's party */
	KEEL_VAULT_OPEN,    /* (size | label << 32, seed) -> store */
	KEEL_VAULT_CLOSE,   /* (store) */
	KEEL_VAULT_GIVE,    /* (request) -> grant, or 0 if there was nothing to give */
	KEEL_VAULT_NARROW,  /* (request) */
	KEEL_VAULT_HELD,    /* (request) -> rights */
	KEEL_VAULT_RELEASE, /* (store, hold) */
	KEEL_VAULT_SWEEP,   /* (store, cursor or 0) -> the next cursor, or 0 */
};

struct keel_vault_request {
	uint64_t grant;	 /* to narrow */
	uint64_t expiry; /* a value of the system counter */
	uint64_t object; /* its address in the service */
	uint64_t party;	 /* of a new hold */
	uint64_t note;	 /* for a new hold; means nothing to the monitor */
	uint32_t rights;
	uint32_t flags;
	uint16_t store;
	uint16_t from; /* the caller's hold */
	uint16_t to;   /* the receiver's hold, or 0 for a new one */
	uint16_t length;
	char uri[KEEL_URI_MAX];
};

/* A gift, a narrowing or a revocation. */
struct keel_event {
	uint32_t sequence; /* counts from 1; 0 while the record is being replaced */
	uint32_t flags;	   /* the request's */
	uint64_t grant;
	uint32_t rights;   /* given, or kept */
	uint16_t actor;	   /* a SID */
	uint16_t receiver; /* 0 unless it is a gift */
};

#define KEEL_EVENTS_KEPT 1024

/* The vault's first unit. Event n, from 0, is events[n % KEEL_EVENTS_KEPT] until a later one is. */
struct keel_journal {
	uint64_t count;
	struct keel_event events[KEEL_EVENTS_KEPT];
};

#endif
