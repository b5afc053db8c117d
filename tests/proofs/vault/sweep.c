// SPDX-License-Identifier: BSD-3-Clause
/* The only call that frees cells. */
#include "invariant.h"

void prove_sweep(void)
{
	start_anywhere();

	bool is_needed = (was.kind == KEEL_CELL_HOLD && !was.flags) ||
			 (was.kind == KEEL_CELL_GRANT && !cells[was.grant.hold]->flags &&
			  time_now < keel_remains(head, cells[watched]).expiry);
	struct reply reply = call(KEEL_VAULT_SWEEP);
	struct keel_cell is = *cells[watched];

	prove_invariant();
	PROVE(means_the_same(was, is) ||
		      (is.kind == KEEL_CELL_FREE && !is_needed && reply.status == KEEL_OK),
	      "R10: a sweep gives nothing, and frees only what has ended");
	REACHABLE(was.kind == KEEL_CELL_GRANT && was.grant.parent && was.grant.text && !is.kind,
		  "a delegation is freed with its URI");
}
