/* SPDX-License-Identifier: BSD-3-Clause */
/*
 * The SID table. A SID stands for one text until the next boot, valid or not, so a file keeps its
 * label while its module is away. The initial SIDs have no text: they follow the policy.
 */
#ifndef SELINUX_SIDS_H
#define SELINUX_SIDS_H

#include "engine.h"
#include "monitor.h"

#define SID_BYTES (3U << 19)
#define SIDS_MAX 0x8000U
#define SID_BUCKETS 4096U

/*
 * A parsed context is several times the size of its text, so only the latest are kept, in a ring.
 * None is handed out from the ring's oldest part, which is far more than one call can overwrite.
 */
#define CONTEXTS_KEPT 2048U
#define CONTEXTS_FRESH (CONTEXTS_KEPT - 64)

/* One name can be a module's under one policy and the system's under another. No SID follows it. */
enum sid_origin {
	ORIGIN_UNKNOWN, /* it has not yet been valid */
	ORIGIN_SYSTEM,
	ORIGIN_MODULE,
	ORIGIN_RETIRED, /* invalid for good, and its text is free for a new SID */
};

struct sid {
	uint64_t parse; /* the count of parses at its last: its place in the ring, and its age */
	uint32_t spent; /* the bytes of the table that it has taken, as a system domain */
	uint16_t next;	/* in its bucket */
	uint16_t length;
	bool valid;
	uint8_t origin;
	_Alignas(uint64_t) char text[];
};

struct module_share {
	uint32_t epoch; /* of the slot's tenant */
	uint32_t spent;
};

struct sid_table {
	uint32_t count;
	uint32_t bytes_used;
	uint64_t parses;
	uint16_t buckets[SID_BUCKETS];
	struct module_share shares[MODULE_SLOTS_MAX];
	struct sid *entries[SIDS_MAX];
	struct context contexts[CONTEXTS_KEPT];
	_Alignas(uint64_t) char canonical[KEEL_TEXT_MAX + 1];
	_Alignas(struct sid) uint8_t bytes[SID_BYTES];
};

void sids_init(void);

/* The rest need the lock, and a policy. */
void sids_forget_contexts(void);
bool sid_is_valid(uint64_t sid);
/*
 * An invalid SID has the unlabeled context. NULL if no such SID has been given yet. It stays good
 * while the lock is held and no more than a dozen other SIDs are used.
 */
const struct context *sid_context(uint64_t sid);
/* Finds or makes the SID of a valid context. The running domain pays for a new one. */
struct reply sid_of_context(const struct cpu *cpu, const struct context *context);

#endif
