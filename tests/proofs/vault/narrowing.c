// SPDX-License-Identifier: BSD-3-Clause
/* Narrowing and revoking. vault/remains shows that descendants follow. */
#include "invariant.h"

static bool caller_is_above(struct keel_cell grant)
{
	bool above = false;

	for (uint32_t depth = 0; depth <= KEEL_DEPTH_MAX; depth++) {
		above |= cells[grant.grant.hold]->hold.party == caller.space->party;
		if (grant.grant.parent)
			grant = *cells[grant.grant.parent];
	}
	return above;
}

void prove_narrow(void)
{
	start_anywhere();

	uint64_t party = caller.space->party;
	bool manages = party && asked.flags & KEEL_OWNS_CONTEXT &&
		       domain_may_manage(space_domain(caller.space)) &&
		       (header_was.manager == party || !party_domain(header_was.manager));
	bool is_named = was.kind == KEEL_CELL_GRANT && was.grant.id == asked.grant &&
			(manages || caller_is_above(was));
	struct reply reply = call(KEEL_VAULT_NARROW);
	struct keel_cell is = *cells[watched];
	struct keel_cell narrowed = was;

	narrowed.flags |= asked.flags & KEEL_REVOKE ? KEEL_CELL_ENDED : 0;
	narrowed.grant.rights &= asked.rights;
	narrowed.grant.expiry = asked.expiry < was.grant.expiry ? asked.expiry : was.grant.expiry;

	bool is_narrowed = means_the_same(narrowed, is);

	prove_same_shape();
	PROVE(means_the_same(was, is) || (is_named && is_narrowed && reply.status == KEEL_OK),
	      "R10: a grant only shrinks, and only for its holder, its givers and the manager");
	ASSUME(is_named && reply.status == KEEL_OK);
	PROVE(is_narrowed || keel_remains(head, cells[watched]).expiry <= time_now,
	      "R10: every live grant with the id is narrowed");
	REACHABLE(!manages && was.grant.parent && is.flags != was.flags, "a delegation is revoked");
}
