/* SPDX-License-Identifier: BSD-3-Clause OR GPL-2.0-only */
/* The kernel's calls for levels (R11), and what the monitor publishes of them. See docs/abi.md. */
#ifndef KEEL_LEVELS_H
#define KEEL_LEVELS_H

#include "ticket.h"

/* KEEL_CALL_LEVELS takes a step and a space in its first argument. */
#define KEEL_LEVEL_STEP(step, space) ((uint64_t)(space) << 32 | (step))

enum keel_level_step {
	KEEL_LEVELS_START,	/* (nonce, counter ticks in a millisecond); set-up only */
	KEEL_LEVELS_BEGIN,	/* (free pool frame, struct keel_layout) */
	KEEL_LEVELS_INHERIT,	/* (free pool frame, levels to claim) */
	KEEL_LEVELS_SEAL,	/* () */
	KEEL_LEVELS_GROW_ZONE,	/* (table, address) */
	KEEL_LEVELS_GROW_VIEW,	/* (table, level) */
	KEEL_LEVELS_DROP_PAGE,	/* (address) -> its frame's number, or 0 */
	KEEL_LEVELS_CHALLENGE,	/* (struct keel_ticket_body, level) */
	KEEL_LEVELS_APPROVE,	/* (struct keel_ticket_body) */
	KEEL_LEVELS_REDEEM,	/* (struct keel_ticket) */
	KEEL_LEVELS_END_LEASES, /* () */
	KEEL_LEVELS_CLOSE,	/* () */
	KEEL_LEVELS_DISMANTLE, /* () -> the number of a frame given back; the first frame is last */
};

/* A claim stands for a thread that is at a level, or will come back to it. */
enum keel_entering {
	KEEL_ENTER_CLAIMED, /* under a claim that exists */
	KEEL_ENTER_BELOW,   /* with a new claim, at or below one that exists */
	KEEL_ENTER_LEASED,  /* with a new claim, under a lease */
};

#define KEEL_SLOT_SHIFT 21
#define KEEL_ZONES_MAX 48

/* Consecutive 2 MiB slots of the address space that belong to one level. */
struct keel_zone {
	uint32_t first;
	uint32_t end;
	uint32_t level;
};

struct keel_layout {
	char realm[KEEL_REALM_SIZE];
	uint16_t sees[KEEL_LEVELS]; /* bit j of sees[i] says that j <= i */
	uint32_t zone_count;
	struct keel_zone zones[KEEL_ZONES_MAX]; /* in ascending order */
};

/* A reader treats it as it does a refusal. Only `raises` changes later. */
struct keel_lease {
	uint32_t sequence;
	uint32_t space;
	uint32_t level;
	uint32_t lease_ms;
	uint64_t opened; /* by the system counter */
	uint64_t raises;
	char realm[KEEL_REALM_SIZE];
};

#define KEEL_LEASES_KEPT 56

/* In the kernel's read-only data, at KEEL_SHARED_LEVELS. */
struct keel_levels {
	struct keel_authority authority;
	uint8_t boot_nonce[KEEL_NONCE_SIZE];
	uint32_t ticks_per_ms;
	uint32_t realms; /* spaces that have levels now */
	uint64_t challenges;
	uint64_t raises;
	uint64_t raises_refused; /* for want of a lease */
	uint32_t lease_count;	 /* the latest are at their number modulo KEEL_LEASES_KEPT */
	uint32_t reserved;
	struct keel_lease leases[KEEL_LEASES_KEPT];
};

#endif
