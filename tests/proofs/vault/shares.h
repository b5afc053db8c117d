/* SPDX-License-Identifier: BSD-3-Clause */
/* The contract of choose_parents(): vault/parents proves it, and vault/delegate relies on it. */
#ifndef VAULT_SHARES_H
#define VAULT_SHARES_H

#include "invariant.h"

static bool may_be_shared(struct share share, uint32_t giver, uint32_t wanted, bool same_app)
{
	if (!is_kind(share.parent, KEEL_CELL_GRANT))
		return false;

	struct keel_cell parent = *cells[share.parent];
	struct keel_remains remains = keel_remains(head, cells[share.parent]);

	return parent.grant.hold == giver && time_now < remains.expiry &&
	       SUBSET(share.rights, wanted & remains.rights & cells[giver]->hold.ceiling) &&
	       parent.grant.depth < KEEL_DEPTH_MAX && !(parent.flags & KEEL_NO_DELEGATION) &&
	       IMPLIES(parent.flags & KEEL_SAME_APP, same_app);
}

#endif
