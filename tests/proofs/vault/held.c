// SPDX-License-Identifier: BSD-3-Clause
/* What a holder's rights add up to. Services compute theirs with the same function. */
#include "invariant.h"
#include "uris.h"

/* For the reader in store.h, which world.h's keel_next_key() does not reach. */
bool any_next_key(struct keel_key *key, const char *uri, uint32_t length)
{
	uint32_t next = length;

	for (uint32_t at = KEEL_URI_MAX - 1; at > 0; at--)
		next = at > key->length && at < length && uri[at] == '/' ? at : next;

	bool found = key->length < length;

	*key = (struct keel_key){FEW(ANY(uint64_t)), next};
	return found;
}

void prove_keys(void)
{
	HAVOC(&asked);
	ASSUME(asked.length <= KEEL_URI_MAX);

	struct keel_key real = {ANY(uint64_t), any_in(0, asked.length + 1)}, model = real;

	PROVE(shipped_next_key(&real, asked.uri, asked.length) ==
			      any_next_key(&model, asked.uri, asked.length) &&
		      real.length == model.length,
	      "but for the hash, the model of keys is exact");
	REACHABLE(real.length < asked.length, "a key ends at a slash");
}

void prove_held(void)
{
	start_anywhere();

	struct reply reply = call(KEEL_VAULT_HELD);
	uint32_t granted = 0;

	prove_same_shape();
	PROVE(means_the_same(was, *cells[watched]), "asking changes at most a ceiling");
	ASSUME(reply.status == KEEL_OK);
	for (uint32_t i = FIRST; i < CELLS; i++) {
		if (cells[i]->kind != KEEL_CELL_GRANT || cells[i]->grant.hold != asked.from)
			continue;

		struct keel_remains remains = keel_remains(head, cells[i]);

		if (time_now < remains.expiry &&
		    (!cells[i]->grant.length || covers(i, &asked, false)))
			granted |= remains.rights;
	}
	PROVE(is_callers(*cells[asked.from]), "only the holder asks");
	PROVE(SUBSET(reply.value, granted),
	      "R10: each right is from a live grant that covers the URI");
	PROVE(SUBSET(reply.value, present_ceiling(*cells[asked.from])),
	      "R10: none is above the ceiling");
	REACHABLE(reply.value && asked.length == KEEL_URI_MAX, "holds a right over a URI");
}

/* By induction on the depth, what is said of the parent holds for every ancestor. */
void prove_remains(void)
{
	start_anywhere();
	ASSUME(was.kind == KEEL_CELL_GRANT);

	struct keel_remains own = keel_remains(head, cells[watched]);
	struct keel_remains parent =
		keel_remains(head, cells[was.grant.parent ? was.grant.parent : watched]);

	PROVE(SUBSET(own.rights, was.grant.rights) && own.expiry <= was.grant.expiry,
	      "R10: no more remains than was given");
	PROVE(IMPLIES(was.flags & KEEL_CELL_ENDED, !own.rights && !own.expiry),
	      "R10: nothing remains of a revoked grant");
	PROVE(SUBSET(own.rights, parent.rights) && own.expiry <= parent.expiry,
	      "R10: no more remains than of the parent");
	REACHABLE(own.rights && was.grant.depth == KEEL_DEPTH_MAX, "rights at the greatest depth");
}
