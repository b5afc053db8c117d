/* SPDX-License-Identifier: BSD-3-Clause OR GPL-2.0-only */
/* The trusted application's commands, and its rollback counter. docs/authority.md explains them. */
#ifndef KEEL_COUNTER_H
#define KEEL_COUNTER_H

#include "ticket.h"

/* The arguments of Linux's UUID_INIT(). */
#define KEEL_TA_UUID 0x317d5f14, 0xf551, 0x419b, 0xba, 0x08, 0xd7, 0xf3, 0x48, 0x01, 0x33, 0x2f

/* Each has one parameter, a buffer that it may rewrite. */
enum keel_ta_command {
	KEEL_TA_REQUEST, /* struct keel_authority_request, which becomes the reply */
	KEEL_TA_APPEND,	 /* the next bytes of a policy image */
	KEEL_TA_ADVANCE, /* struct keel_receipt */
};

#define KEEL_COUNT_MAGIC 0x31544e434c45454bULL /* "KEELCNT1" */

struct keel_count {
	uint64_t magic;
	uint8_t boot_nonce[KEEL_NONCE_SIZE];
	uint8_t policy_key[64];
	uint64_t serial; /* the highest under that key that the application has seen */
};

/* The monitor drafts it with the update's signature, which the application replaces by its own. */
struct keel_receipt {
	struct keel_count count;
	uint8_t signature[64];
};

#endif
