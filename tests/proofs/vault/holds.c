// SPDX-License-Identifier: BSD-3-Clause
/* The calls that change at most one hold or one party. */
#include "invariant.h"

void prove_send(void)
{
	start_anywhere();

	uint64_t index = ANY(uint64_t);
	struct reply reply = vault_send(&caller, ANY(uint64_t), index);
	struct keel_cell is = *cells[watched];
	bool counted = reply.status == KEEL_OK && index == watched;

	prove_same_shape();
	PROVE(means_the_same(was, is), "a call gives and takes no right");
	PROVE(IMPLIES(reply.status == KEEL_OK, index >= FIRST && index < CELLS),
	      "a hold is a cell");
	PROVE(IMPLIES(counted, is_callers(was) && is.hold.ceiling == present_ceiling(is)),
	      "R10: only the holder sends, and under the present ceiling");
	PROVE(is.hold.sent == was.hold.sent + counted, "only that call is counted");
	REACHABLE(counted && is.hold.ceiling != was.hold.ceiling, "sent under a new policy");
	REACHABLE(reply.status == KEEL_NOT_THE_HOLDER, "refused");
}

void prove_release_and_join(void)
{
	start_anywhere();

	bool joins = ANY_BOOL();
	uint64_t party = caller.space->party;
	struct reply reply = joins ? call(KEEL_VAULT_JOIN) : call(KEEL_VAULT_RELEASE);
	struct keel_cell is = *cells[watched];
	bool released = was.kind == KEEL_CELL_HOLD && is.flags != was.flags;

	prove_same_shape();
	PROVE(IMPLIES(released, !joins && reply.status == KEEL_OK && is.flags), "a hold only ends");
	is.flags = released ? was.flags : is.flags;
	PROVE(means_the_same(was, is), "nothing else changes");
	PROVE(party ? caller.space->party == party : !is_callers(is),
	      "R10: a new party holds nothing");
	REACHABLE(released, "released");
	REACHABLE(caller.space->party != party, "joined");
}
