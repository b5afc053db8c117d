// SPDX-License-Identifier: BSD-3-Clause
/* Narrowing and revoking write the grant alone. Its descendants find out in keel_remains(). */
#include "ceiling.h"
#include "grants.h"

/* A holder that has released its handle can still take back what it gave. */
static bool answers_to(const struct keel_cell *store, uint32_t index, uint64_t party)
{
	for (; index; index = store[index].grant.parent) {
		if (store[store[index].grant.hold].hold.party == party)
			return true;
	}
	return !rights_are_checked();
}

static void narrow(struct keel_cell *store, struct keel_cell *cell,
		   const struct keel_vault_request *request)
{
	if (!rights_are_checked())
		return;
	store_begin_change(store);
	if (request->flags & KEEL_REVOKE)
		cell->flags |= KEEL_CELL_ENDED;
	cell->grant.rights &= request->rights;
	if (request->expiry < cell->grant.expiry)
		cell->grant.expiry = request->expiry;
	store_end_change(store);
}

NOINLINE struct reply grant_narrow(const struct cpu *cpu, struct keel_cell *store,
				   const struct keel_vault_request *request)
{
	enum keel_status status = KEEL_NO_SUCH_GRANT;
	bool manages = party_manages(cpu, store, request->flags);
	uint32_t index = keel_first_in(store, KEEL_GRANT_BUCKET(request->grant));
	uint64_t now = arch_now();

	for (; (index = keel_find_grant(store, index, request->grant)); index = store[index].next) {
		if (keel_remains(store, &store[index]).expiry <= now)
			continue;
		if (manages || answers_to(store, index, LOAD(&cpu->space->party))) {
			narrow(store, &store[index], request);
			status = KEEL_OK;
		} else if (status != KEEL_OK) {
			status = KEEL_NOT_THE_GIVER;
		}
	}
	if (status == KEEL_OK) {
		journal_append((struct keel_event){
			.flags = request->flags,
			.grant = request->grant,
			.rights = request->rights,
			.actor = (uint16_t)space_domain(cpu->space),
		});
	}
	return reply_with(status);
}
