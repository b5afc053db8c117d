// SPDX-License-Identifier: BSD-3-Clause
/* Granting and delegating: everything is checked into a plan, which then cannot fail. */
#include "ceiling.h"
#include "grants.h"

/* Of a bucket, so that neither one app nor all delegators together can crowd the rest out. */
#define CROWD_PER_APP 16
#define CROWD_DELEGATED (KEEL_CHAIN_MAX - 2 * KEEL_PARENTS_MAX)
#define CROWD_GRANTED (KEEL_CHAIN_MAX - 1) /* a new account may join them */

struct plan {
	struct keel_key key;
	struct keel_hold receiver;
	struct shares shares;
	uint32_t payer;
};

/* Leaves the request in one form: no URI is a prefix of all, and a prefix loses its last slash. */
static bool plan_key(struct plan *plan, const struct keel_cell *store,
		     struct keel_vault_request *request)
{
	uint32_t parts = 0;

	if (request->length == 0)
		request->flags |= KEEL_PREFIX;
	else if ((request->flags & KEEL_PREFIX) && request->uri[request->length - 1] == '/' &&
		 --request->length == 0)
		return false; /* "/" would become the whole object */
	plan->key = keel_first_key(store);
	while (keel_next_key(&plan->key, request->uri, request->length))
		parts++;
	return parts <= KEEL_URI_SLASHES_MAX + 1 && !keel_climbs(request->uri, 0, request->length);
}

static enum keel_status plan_receiver(struct plan *plan, struct keel_cell *store,
				      const struct keel_vault_request *request)
{
	struct keel_cell *cell = hold_at(store, request->to);
	uint32_t domain = party_domain(cell ? cell->hold.party : request->party);

	if (!domain || (request->to && !cell))
		return KEEL_NO_SUCH_PARTY;
	if (cell) {
		plan->receiver = cell->hold;
		hold_refresh(store, &plan->receiver);
		return cell->hold.object == request->object ? KEEL_OK : KEEL_NOT_THE_HOLDER;
	}
	plan->receiver = (struct keel_hold){
		.party = request->party,
		.object = request->object,
		.note = request->note,
		.sent = rights_are_checked() ? 0 : 1U << 30,
		.generation = ceiling_generation() - 1,
		.app = domain_app(domain),
		.domain = (uint16_t)domain,
	};
	hold_refresh(store, &plan->receiver);
	return KEEL_OK;
}

/* A giver pays, or it could spend another's quota. What an app asks of the manager, it pays for. */
static enum keel_status plan_rights(struct plan *plan, const struct cpu *cpu,
				    struct keel_cell *store,
				    const struct keel_vault_request *request)
{
	uint32_t wanted = request->rights;

	if (request->flags & KEEL_AT_MOST)
		wanted &= plan->receiver.ceiling;
	if (request->flags & KEEL_AS_MANAGER) {
		if (!party_manages(cpu, store, request->flags) && rights_are_checked())
			return KEEL_NOT_THE_MANAGER;
		plan->payer = plan->receiver.app;
		plan->shares = (struct shares){1, {{wanted, 0}}};
	} else if (!request->from) { /* a handle that has never had rights has no hold */
		return request->rights && !(request->flags & KEEL_AT_MOST) ? KEEL_NOT_HELD
									   : KEEL_OK;
	} else {
		const struct keel_cell *giver = own_hold(cpu, store, request->from);

		if (!giver || giver->hold.object != request->object)
			return KEEL_NOT_THE_HOLDER;

		bool same_app = domains_share_app(giver->hold.domain, plan->receiver.domain);
		enum keel_status status =
			choose_parents(store, request, wanted, same_app, &plan->shares);

		if (status != KEEL_OK)
			return status;
		plan->payer = giver->hold.app;
	}
	return wanted & ~plan->receiver.ceiling ? KEEL_ABOVE_CEILING : KEEL_OK;
}

static uint8_t flags_for(const struct keel_cell *store, const struct keel_vault_request *request,
			 uint16_t parent)
{
	return (uint8_t)((request->flags & KEEL_GRANT_FLAGS) |
			 (store[parent].flags & KEEL_SAME_APP));
}

/* The id of a grant that is just what the plan would make, or 0. */
static uint64_t find_equal(const struct plan *plan, const struct keel_cell *store,
			   const struct keel_vault_request *request, uint32_t first)
{
	struct share share = plan->shares.at[0];

	for (uint32_t index = first; index && plan->shares.count == 1; index = store[index].next) {
		const struct keel_cell *cell = &store[index];

		if (keel_has_key(cell, request->to, plan->key) &&
		    cell->flags == flags_for(store, request, share.parent) &&
		    cell->grant.parent == share.parent && cell->grant.rights == share.rights &&
		    cell->grant.expiry == request->expiry && !cell->grant.shares_id &&
		    keel_has_uri(store, cell, request->uri, request->length))
			return cell->grant.id;
	}
	return 0;
}

static bool is_crowded(const struct plan *plan, const struct keel_cell *store,
		       const struct keel_vault_request *request, uint32_t first)
{
	uint32_t all = plan->shares.count, own = plan->shares.count;

	for (uint32_t index = first; index; index = store[index].next) {
		all++;
		own += store[index].kind == KEEL_CELL_GRANT &&
		       store[store[index].account].app == plan->payer;
	}
	return own > CROWD_PER_APP ||
	       all > (request->flags & KEEL_AS_MANAGER ? CROWD_GRANTED : CROWD_DELEGATED);
}

static uint32_t text_cells(const struct keel_vault_request *request)
{
	return (request->length + KEEL_TEXT_PER_CELL - 1) / KEEL_TEXT_PER_CELL;
}

static uint16_t add_text(struct keel_cell *store, const struct keel_vault_request *request,
			 uint16_t account)
{
	uint16_t first = 0;

	for (uint32_t part = text_cells(request); part-- > 0;) {
		uint16_t index = cell_take(store, KEEL_CELL_TEXT, account);
		uint32_t at = part * KEEL_TEXT_PER_CELL;

		__builtin_memcpy(store[index].text, &request->uri[at],
				 first ? KEEL_TEXT_PER_CELL : request->length - at);
		store[index].next = first;
		first = index;
	}
	return first;
}

static uint64_t commit(const struct plan *plan, struct keel_cell *store,
		       const struct keel_vault_request *request, uint16_t hold)
{
	uint64_t serial = next_serial();
	uint32_t bucket = keel_bucket(store, hold, plan->key.hash);
	uint64_t id = KEEL_GRANT_ID(serial, (uint32_t)store->header.number, bucket);

	store_begin_change(store);
	if (!request->to)
		cell_take(store, KEEL_CELL_HOLD, 0); /* first, since its index chose the bucket */
	store[hold].hold = plan->receiver;

	uint16_t account = account_open(store, plan->payer);

	if (!request->to) {
		store[hold].hold.serial = (uint32_t)serial;
		store[hold].account = account;
		store[account].users++;
	}
	for (uint32_t i = 0; i < plan->shares.count; i++) {
		uint16_t parent = plan->shares.at[i].parent;
		uint16_t index = cell_take(store, KEEL_CELL_GRANT, account);

		store[index].flags = flags_for(store, request, parent);
		store[index].grant = (struct keel_grant){
			.id = id,
			.expiry = request->expiry,
			.hash = plan->key.hash,
			.rights = plan->shares.at[i].rights,
			.hold = hold,
			.parent = parent,
			.text = add_text(store, request, account),
			.length = request->length,
			.depth = parent ? (uint16_t)(store[parent].grant.depth + 1) : 0,
			.shares_id = plan->shares.count > 1,
		};
		store[hold].users++;
		if (parent)
			store[parent].users++;
		bucket_add(store, bucket, index);
	}
	store_end_change(store);
	return id;
}

static void record(const struct plan *plan, const struct cpu *cpu, uint32_t flags, uint64_t id)
{
	struct keel_event event = {
		.flags = flags,
		.grant = id,
		.actor = (uint16_t)space_domain(cpu->space),
		.receiver = plan->receiver.domain,
	};

	for (uint32_t i = 0; i < plan->shares.count; i++)
		event.rights |= plan->shares.at[i].rights;
	journal_append(event);
}

NOINLINE struct reply grant_give(const struct cpu *cpu, struct keel_cell *store,
				 struct keel_vault_request *request)
{
	struct plan plan = {0};
	enum keel_status status = plan_key(&plan, store, request) ? KEEL_OK : KEEL_BAD_URI;

	if (status == KEEL_OK)
		status = plan_receiver(&plan, store, request);
	if (status == KEEL_OK)
		status = plan_rights(&plan, cpu, store, request);
	if (status != KEEL_OK || plan.shares.count == 0)
		return reply_with(status);

	uint16_t hold = request->to ? request->to : cell_next(store);
	uint32_t first = keel_first_in(store, keel_bucket(store, hold, plan.key.hash));
	uint64_t id = find_equal(&plan, store, request, first);

	if (id)
		return reply_ok(id);
	if (is_crowded(&plan, store, request, first))
		return reply_with(KEEL_TOO_MANY_GRANTS);
	status = cells_check(store, plan.payer,
			     !request->to + plan.shares.count * (1 + text_cells(request)));
	if (status != KEEL_OK)
		return reply_with(status);

	if (request->flags & KEEL_AS_MANAGER)
		store->header.manager = LOAD(&cpu->space->party);
	id = commit(&plan, store, request, hold);
	record(&plan, cpu, request->flags, id);
	return reply_ok(id);
}
