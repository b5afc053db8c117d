// SPDX-License-Identifier: BSD-3-Clause
/* The grants that a delegation draws on. */
#include "shares.h"
#include "uris.h"

void prove_parents(void)
{
	start_anywhere();
	ASSUME(is_kind(asked.from, KEEL_CELL_HOLD) && asked.length <= KEEL_URI_MAX);

	uint32_t wanted = any_in(0, 1U << RIGHTS_BITS);
	bool same_app = ANY_BOOL();
	struct shares shares = {0};
	enum keel_status status = choose_parents(head, &asked, wanted, same_app, &shares);

	PROVE(KEEL_RULE((uint32_t)status) < KEEL_RULES, "the status is one that the log has");
	ASSUME(status == KEEL_OK);
	PROVE(shares.count <= KEEL_PARENTS_MAX, "the shares fit");

	struct share share = shares.at[any_in(0, shares.count)];

	PROVE(may_be_shared(share, asked.from, wanted, same_app),
	      "R10: a share is part of a live grant of the giver's that it may pass on");
	PROVE(covers(share.parent, &asked, asked.flags & KEEL_PREFIX),
	      "V2: its URI covers the new one");
	REACHABLE(shares.count == KEEL_PARENTS_MAX, "draws on the most grants");
}
