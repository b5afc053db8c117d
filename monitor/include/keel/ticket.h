/* SPDX-License-Identifier: BSD-3-Clause OR GPL-2.0-only */
/* What the monitor and the authority for levels agree on. docs/levels.md explains it. */
#ifndef KEEL_TICKET_H
#define KEEL_TICKET_H

#ifdef __KERNEL__
#include <linux/types.h>
#else
#include <stdint.h>
#endif

#define KEEL_LEVELS 16
#define KEEL_REALM_SIZE 32 /* a name of letters, digits, '.', '_' and '-', then only NULs */
#define KEEL_NONCE_SIZE 16
#define KEEL_TICKET_MAGIC "KEELTKT1"
#define KEEL_CHALLENGE_MS 300000 /* how long a challenge waits for its ticket */
#define KEEL_LEASE_MAX_MS 3600000

/* The monitor writes all of it but `lease_ms`. Numbers are little-endian. */
struct keel_ticket_body {
	char magic[8];
	uint8_t boot_nonce[KEEL_NONCE_SIZE];
	uint64_t challenge; /* no other in this boot has the same */
	uint32_t space;
	uint32_t level;
	char realm[KEEL_REALM_SIZE]; /* whose levels these are; a credential is for one of them */
	uint32_t lease_ms;	     /* the authority's choice, from 1 to KEEL_LEASE_MAX_MS */
	uint32_t reserved;
};

struct keel_ticket {
	struct keel_ticket_body body;
	uint8_t signature[64]; /* ECDSA P-256 of the body's SHA-256: r, then s, big-endian */
};

enum keel_authority_kind {
	KEEL_AUTHORITY_NONE,   /* no level ever rises */
	KEEL_AUTHORITY_KEY,    /* whoever has the key signs tickets */
	KEEL_AUTHORITY_DOMAIN, /* a daemon in the domain approves them, and none is signed */
};

#define KEEL_AUTHORITY_DEVELOPMENT 1U /* root can get at the key, or at what guards it */

/* In the manifest. */
struct keel_authority {
	uint32_t kind;
	uint32_t flags;
	uint8_t key[64]; /* x, then y, big-endian */
	char domain[64]; /* a whole context, then NULs */
};

#endif
