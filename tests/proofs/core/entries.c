// SPDX-License-Identifier: BSD-3-Clause
#include "entry.h"
#include "proof.h"

struct monitor monitor;

void prove_plain_user_page(void)
{
	uint64_t descriptor = ANY(uint64_t);
	bool accepted = leaf_check_bits(descriptor, FRAME_USER_TABLE(PAGE_LEVEL)) == KEEL_OK;

	PROVE(is_plain_user_page(descriptor) == accepted, "the fast path judges as the full one");
	PROVE(sizeof(void *) == __SIZEOF_POINTER__ && (char)-1 > 0 && sizeof(struct reply) == 16,
	      "CBMC has the target's types");
	REACHABLE(accepted, "accepted");
	REACHABLE(!accepted, "refused");
}
