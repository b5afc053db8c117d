// SPDX-License-Identifier: BSD-3-Clause
/* The only call that makes rights. AS_MANAGER says which half of its requests is proved. */
#include "shares.h"
#include "uris.h"

static struct keel_vault_request judged;
static struct shares chosen;

enum keel_status any_parents(const struct keel_cell *store,
			     const struct keel_vault_request *request, uint32_t wanted,
			     bool same_app, struct shares *shares)
{
	PROVE(!AS_MANAGER && is_kind(request->from, KEEL_CELL_HOLD) && !shares->count &&
		      request->length <= KEEL_URI_MAX,
	      "parents are chosen as vault/parents assumes");
	if (AS_MANAGER || ANY_BOOL())
		return KEEL_NOT_HELD;
	judged = *request;
	chosen = ANY(struct shares);
	ASSUME(chosen.count <= KEEL_PARENTS_MAX);
	for (uint32_t i = 0; i < KEEL_PARENTS_MAX; i++)
		ASSUME(i >= chosen.count ||
		       may_be_shared(chosen.at[i], request->from, wanted, same_app));
	*shares = chosen;
	return KEEL_OK;
}

static void prove_from_manager(struct keel_cell grant)
{
	uint64_t party = caller.space->party;

	PROVE(!grant.grant.parent && party && head->header.manager == party &&
		      domain_may_manage(space_domain(caller.space)) &&
		      asked.flags & KEEL_OWNS_CONTEXT,
	      "R10: new rights come from the context manager");
	PROVE(header_was.manager == party || !party_domain(header_was.manager),
	      "a store has no new manager while its last one lives");
}

static void prove_from_holder(struct keel_cell grant, struct keel_cell receiver)
{
	struct keel_cell giver = *cells[asked.from];
	bool is_share = false;

	for (uint32_t i = 0; i < KEEL_PARENTS_MAX; i++)
		is_share |= i < chosen.count && chosen.at[i].parent == grant.grant.parent &&
			    chosen.at[i].rights == grant.grant.rights;
	PROVE(is_share && is_callers(giver) && SUBSET(grant.grant.rights, present_ceiling(giver)),
	      "R10: a delegation is a share of the caller's own rights");
	PROVE(giver.hold.object == receiver.hold.object, "V2: it is to the same object");
	PROVE(grant.grant.length == judged.length && begins_with(&judged, watched) &&
		      !((grant.flags ^ judged.flags) & KEEL_PREFIX),
	      "V2: it has the URI that its parent was chosen for");
	PROVE(IMPLIES(cells[grant.grant.parent]->flags & KEEL_SAME_APP,
		      domains_share_app(giver.hold.domain, receiver.hold.domain)),
	      "R10: rights for one app stay within it");
}

void prove_give(void)
{
	start_anywhere();
	ASSUME(!!(asked.flags & KEEL_AS_MANAGER) == AS_MANAGER);

	struct reply reply = call(KEEL_VAULT_GIVE);
	struct keel_cell is = *cells[watched];

	prove_invariant();
	PROVE(means_the_same(was, is) || (was.kind == KEEL_CELL_FREE && reply.status == KEEL_OK),
	      "a gift only takes free cells, and a refusal none");
	PROVE(IMPLIES(is.kind == KEEL_CELL_HOLD, is.hold.sent == (was.kind ? was.hold.sent : 0)),
	      "a gift counts no call");
	PROVE(head->header.manager == header_was.manager || (AS_MANAGER && events),
	      "only the manager's gift names the manager");
	ASSUME(was.kind == KEEL_CELL_FREE && is.kind == KEEL_CELL_GRANT);

	struct keel_cell receiver = *cells[is.grant.hold];

	if (AS_MANAGER)
		prove_from_manager(is);
	else
		prove_from_holder(is, receiver);
	PROVE(SUBSET(is.grant.rights, asked.rights & present_ceiling(receiver)),
	      "R10: a gift is within its receiver's ceiling");
	PROVE(SUBSET(asked.flags & KEEL_GRANT_FLAGS, is.flags) && is.grant.expiry == asked.expiry,
	      "a gift has the terms that were asked for");
	PROVE(is.grant.id == reply.value && events == 1, "a gift is reported and journalled");
	REACHABLE(AS_MANAGER || chosen.count == KEEL_PARENTS_MAX, "it draws on the most grants");
	REACHABLE(head->header.used == CELLS - FIRST && is.grant.length,
		  "a gift with a URI fills the store");
}
