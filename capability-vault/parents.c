// SPDX-License-Identifier: BSD-3-Clause
/* A handle's rights are those of all its grants, so a delegation may have several parents. */
#include "grants.h"

#define RIGHTS_BITS 32

struct search {
	uint16_t best[RIGHTS_BITS];
	uint32_t found;
	uint32_t blocked; /* held, in a grant that may not go to this receiver */
	enum keel_status obstacle;
};

static enum keel_status obstacle_in(const struct keel_cell *cell, bool same_app)
{
	if (cell->grant.depth == KEEL_DEPTH_MAX)
		return KEEL_TOO_DEEP;
	if (!rights_are_checked())
		return KEEL_OK;
	if (cell->flags & KEEL_NO_DELEGATION)
		return KEEL_NOT_DELEGABLE;
	return (cell->flags & KEEL_SAME_APP) && !same_app ? KEEL_OTHER_APP : KEEL_OK;
}

/* Nearest the context manager, then oldest: the one that the fewest others can take back. */
static bool is_better(const struct keel_grant *one, const struct keel_grant *other)
{
	return one->depth != other->depth ? one->depth < other->depth : one->id < other->id;
}

static void consider(struct search *search, const struct keel_cell *store, uint32_t index,
		     uint32_t rights, bool same_app)
{
	enum keel_status obstacle = obstacle_in(&store[index], same_app);

	if (obstacle != KEEL_OK) {
		search->blocked |= rights;
		if (rights & ~search->found)
			search->obstacle = obstacle;
		return;
	}
	for (uint32_t bit = 0; bit < RIGHTS_BITS && rights >> bit; bit++) {
		uint16_t *best = &search->best[bit];

		if ((rights >> bit & 1) &&
		    (!*best || is_better(&store[index].grant, &store[*best].grant)))
			*best = (uint16_t)index;
	}
	search->found |= rights;
}

/* By hash alone, so that the work does not grow with both the grants and their URIs' length. */
static void search_grants(struct search *search, const struct keel_cell *store,
			  const struct keel_vault_request *request, uint32_t wanted, bool same_app)
{
	struct keel_key key = keel_first_key(store);
	uint64_t now = arch_now();

	do {
		bool exact = key.length == request->length && !(request->flags & KEEL_PREFIX);
		uint32_t index = keel_first_in(store, keel_bucket(store, request->from, key.hash));

		for (; index; index = store[index].next) {
			if (!keel_has_key(&store[index], request->from, key) ||
			    !(exact || (store[index].flags & KEEL_PREFIX)))
				continue;

			struct keel_remains remains = keel_remains(store, &store[index]);

			if (now < remains.expiry)
				consider(search, store, index, remains.rights & wanted, same_app);
		}
	} while (keel_next_key(&key, request->uri, request->length));
}

static bool add_right(struct shares *shares, uint16_t parent, uint32_t right)
{
	uint32_t i = 0;

	while (i < shares->count && shares->at[i].parent != parent)
		i++;
	if (i == KEEL_PARENTS_MAX)
		return false;
	if (i == shares->count)
		shares->at[shares->count++] = (struct share){0, parent};
	shares->at[i].rights |= right;
	return true;
}

enum keel_status choose_parents(const struct keel_cell *store,
				const struct keel_vault_request *request, uint32_t wanted,
				bool same_app, struct shares *shares)
{
	struct search search = {0};

	search_grants(&search, store, request, wanted & store[request->from].hold.ceiling,
		      same_app);

	uint32_t missing = wanted & ~search.found;

	if (request->flags & KEEL_AT_MOST)
		wanted = search.found;
	else if (missing && rights_are_checked())
		return missing & ~search.blocked ? KEEL_NOT_HELD : search.obstacle;

	for (uint32_t bit = 0; bit < RIGHTS_BITS; bit++) {
		if ((wanted >> bit & 1) && !add_right(shares, search.best[bit], 1U << bit))
			return KEEL_TOO_MANY_GRANTS;
	}
	for (uint32_t i = 0; i < shares->count; i++) {
		const struct keel_cell *parent = &store[shares->at[i].parent];

		if (parent != store &&
		    !keel_has_uri(store, parent, request->uri, parent->grant.length))
			return KEEL_NOT_HELD;
	}
	return KEEL_OK;
}
