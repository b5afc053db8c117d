/* SPDX-License-Identifier: BSD-3-Clause OR GPL-2.0-only */
/*
 * What a process asks of the kernel about its levels: prctl(KEEL_PR_TRELLIS, request, a, b, 0).
 * A kernel without Keel answers EINVAL to all of it. docs/levels.md is the reference.
 */
#ifndef KEEL_TRELLIS_H
#define KEEL_TRELLIS_H

#include "ticket.h"

#define KEEL_PR_TRELLIS 0x4b54524c
#define KEEL_TRELLIS_VERSION 1

enum keel_trellis_request {
	KEEL_TRELLIS_SWITCH,	 /* (level, levels to go on holding) -> the thread's former state */
	KEEL_TRELLIS_REGISTER,	 /* (struct keel_program *), once, with one thread */
	KEEL_TRELLIS_CHALLENGE,	 /* (struct keel_ticket *, level): fills in the body */
	KEEL_TRELLIS_REDEEM,	 /* (struct keel_ticket *): opens the lease */
	KEEL_TRELLIS_APPROVE,	 /* (struct keel_ticket *): for the authority's daemon */
	KEEL_TRELLIS_END_LEASES, /* () */
	KEEL_TRELLIS_DISCARD,	 /* (address, length): those pages read as zeroes again */
	KEEL_TRELLIS_STATE,	 /* () -> the thread's state */
};

/*
 * A thread is at one level, and holds that and any others that it means to come back to. It may go
 * to a level at or below one that it holds. Any other needs a lease, and fails with EKEYEXPIRED.
 */
#define KEEL_STATE(level, held) ((held) << 4 | (level))
#define KEEL_STATE_LEVEL(state) ((state)&0xfU)
#define KEEL_STATE_HELD(state) ((state) >> 4 & 0xfffeU) /* a bit for each level but 0 */
#define KEEL_HOLD_ALL 0xffffU

/* Every slot that a range touches is its level's alone. */
#define KEEL_SLOT_SIZE 0x200000UL
#define KEEL_RANGES_MAX 64

#define KEEL_RANGE_WRITE 1U
#define KEEL_RANGE_EXECUTE 2U /* not both */

struct keel_range {
	uint64_t start; /* whole pages; for 0 the kernel picks whole slots, and writes it back */
	uint64_t size;
	uint64_t filled;       /* this many bytes keep what is there now; the rest are zeroes */
	uint32_t guard_stride; /* if not 0, the first page of each such stretch is never mapped */
	uint16_t level;	       /* not 0 */
	uint16_t flags;
};

struct keel_program {
	uint32_t version;
	uint32_t range_count;
	uint64_t ranges; /* the address of the array, in any order */
	char realm[KEEL_REALM_SIZE];
	/* Bit j of sees[i] means j <= i. An unused level has 0; any other sees itself and 0. */
	uint16_t sees[KEEL_LEVELS];
};

#endif
