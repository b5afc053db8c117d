// SPDX-License-Identifier: BSD-3-Clause
/* A space's id comes round again after 65,536 owners, so the vault has a longer name for it. */
#include "ceiling.h"
#include "grants.h"

static uint64_t serials;

uint64_t next_serial(void)
{
	return __atomic_add_fetch(&serials, 1, __ATOMIC_RELAXED);
}

struct reply party_join(struct cpu *cpu)
{
	struct space *space = cpu->space;
	uint64_t present = 0;
	uint64_t fresh = next_serial() << 16 | space->asid;

	if (space->asid == KEEL_SPACE_EMPTY)
		return reply_with(KEEL_NO_SUCH_SPACE);
	if (__atomic_compare_exchange_n(&space->party, &present, fresh, false, __ATOMIC_ACQ_REL,
					__ATOMIC_ACQUIRE))
		present = fresh;
	return reply_ok(present);
}

/* A domain changes before its party ends, so a party that outlasts this has the domain read here.
 */
uint32_t party_domain(uint64_t party)
{
	uint32_t asid = party & SPACE_ASID;

	if (!party || asid >= monitor.space_count ||
	    LOAD_ACQUIRE(&monitor.spaces[asid].party) != party)
		return 0;
	return space_domain(&monitor.spaces[asid]);
}

bool party_manages(const struct cpu *cpu, const struct keel_cell *store, uint32_t flags)
{
	uint64_t party = LOAD(&cpu->space->party);
	uint64_t manager = store->header.manager;

	return (flags & KEEL_OWNS_CONTEXT) && (party == manager || !party_domain(manager)) &&
	       domain_may_manage(party_domain(party));
}
