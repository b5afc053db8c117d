// SPDX-License-Identifier: BSD-3-Clause
/* Gifts, revocations and the rest, each made in the vault and in the reference. */
#include "model.h"

#include <string.h>

#define OBJECTS 2U
#define HANDLES 400U
#define MANAGER 1U

static const char *const uris[] = {
	"",
	"c://a",
	"c://a/b",
	"c://a/bc",
	"c://a/b/c",
	"c://a/b/../d",
	"c://a/b/a-name-that-is-too-long-for-one-cell-of-text-and-so-takes-two/1",
	"c://a/b/a-name-that-is-too-long-for-one-cell-of-text-and-so-takes-two/2",
};

static struct choices *choices;
static uint16_t store;
static struct holder holders[HANDLES * 2 + PROCESSES * OBJECTS];
static uint32_t holder_count;
static struct holder *handles[PROCESSES][OBJECTS];
uint32_t reasons_seen, deepest, merged;

static uint32_t below(uint32_t limit)
{
	return (uint32_t)choose(choices, limit);
}

static uint32_t any_process(void)
{
	return 1 + below(PROCESSES - 1);
}

static void new_handle(uint32_t process, uint32_t object)
{
	struct holder *old = handles[process][object];

	if (old && old->index)
		EXPECT_EQ(step_as(0, KEEL_VAULT_RELEASE, store, old->index).status, KEEL_OK);
	if (old)
		old->released = true;
	handles[process][object] = &holders[holder_count++];
	*handles[process][object] =
		(struct holder){party_of(process), world.domains[process], object, 0, false};
}

static struct gift any_gift(void)
{
	struct gift gift = {1U << below(4), 0, KEEL_NEVER,
			    below(2) ? "" : uris[below(COUNT_OF(uris))]};

	gift.rights |= below(2) ? below(16) : 0;
	gift.flags |= below(8) ? 0 : KEEL_NO_DELEGATION;
	gift.flags |= below(8) ? 0 : KEEL_SAME_APP;
	gift.flags |= below(2) ? 0 : KEEL_PREFIX;
	gift.flags |= below(3) ? 0 : KEEL_AT_MOST;
	gift.expiry = below(6) ? KEEL_NEVER : world.now + 1 + below(20);
	return gift;
}

/* Returns whether it gave. A refusal must leave the cells as they were. */
static bool give(uint32_t from, uint32_t to, uint32_t object, struct gift gift)
{
	struct holder *giver = gift.flags & KEEL_AS_MANAGER ? NULL : handles[from][object];
	struct holder *receiver = handles[to][object];
	struct keel_vault_request request = {
		.expiry = gift.expiry,
		.object = object,
		.party = receiver->party,
		.rights = gift.rights,
		.flags = gift.flags | KEEL_OWNS_CONTEXT,
		.store = store,
		.from = giver ? giver->index : 0,
		.to = receiver->index,
	};
	struct verdict verdict = reference_judge(giver, receiver, gift);
	uint32_t sequence = cells_of(store)->header.sequence, before = grant_count;
	struct reply reply = request_as(from, KEEL_VAULT_GIVE, request, gift.uri);

	if (verdict.refusals != REASON(KEEL_BAD_URI) && !giver && from != MANAGER)
		verdict.refusals = REASON(KEEL_NOT_THE_MANAGER);
	if (reply.status != KEEL_OK) {
		EXPECT(REASON(reply.status) &
		       (verdict.refusals ? verdict.refusals : REASON(KEEL_TOO_MANY_GRANTS)));
		EXPECT_EQ(cells_of(store)->header.sequence, sequence);
		reasons_seen |= REASON(reply.status);
		return false;
	}
	EXPECT_EQ(verdict.refusals, 0);
	EXPECT_EQ(reply.value != 0, verdict.rights || !giver);
	if (!reply.value)
		return false;
	receiver->index = hold_of(reply.value);
	reference_give(reply.value, receiver, gift, &verdict);
	merged += grant_count > before + 1;
	if (grants[grant_count - 1].depth > deepest)
		deepest = grants[grant_count - 1].depth;
	return true;
}

/* Chance alone seldom makes a long chain. */
static void relay(void)
{
	uint32_t object = below(OBJECTS), from = MANAGER;
	struct gift gift = {0x10, KEEL_AS_MANAGER, KEEL_NEVER, ""};

	for (uint32_t hops = 0, to = 1; hops <= KEEL_DEPTH_MAX + 1; hops++) {
		if (!give(from, to, object, gift))
			return;
		if (hops)
			new_handle(from, object);
		gift.flags = 0;
		from = to;
		to = hops ? 2 + (to - 1) % (PROCESSES - 2) : 2;
	}
}

static void narrow(void)
{
	uint32_t process = below(3) ? any_process() : MANAGER;
	bool revoke = below(2);
	struct keel_vault_request request = {
		.grant = grants[below(grant_count)].id,
		.expiry = below(3) ? KEEL_NEVER : world.now + 1 + below(10),
		.rights = below(32),
		.flags = KEEL_OWNS_CONTEXT | (revoke ? KEEL_REVOKE : 0),
		.store = store,
	};
	uintptr_t status = request_as(process, KEEL_VAULT_NARROW, request, "").status;

	if (reference_narrow(request.grant, process == MANAGER ? 0 : party_of(process),
			     request.rights, revoke ? 0 : request.expiry))
		EXPECT_EQ(status, KEEL_OK);
	reasons_seen |= status ? REASON(status) : 0;
}

static void replace(uint32_t process)
{
	replace_process(process, 2 + below(DOMAINS - 2));
	for (uint32_t object = 0; object < OBJECTS; object++) {
		EXPECT_EQ(send_as(process, store, handles[process][object]->index).status,
			  KEEL_NOT_THE_HOLDER);
		new_handle(process, object);
	}
}

static void take_step(void)
{
	uint32_t choice = below(100), from = any_process(), to = any_process();
	uint32_t object = below(OBJECTS);
	struct gift gift = any_gift();

	if (choice < 15) {
		gift.flags |= KEEL_AS_MANAGER;
		give(below(10) ? MANAGER : from, to, object, gift);
	} else if (choice < 70) {
		give(from, to, object, gift);
	} else if (choice < 82 && grant_count) {
		narrow();
	} else if (choice < 85) {
		new_handle(from, object);
	} else if (choice < 87 && from != MANAGER) {
		replace(from);
	} else if (choice < 89) {
		world.ceilings[world.domains[from]] = below(2) ? UINT32_MAX : 0x10 | below(16);
		world.generation++;
	} else if (choice < 90) {
		relay();
	} else if (choice < 95) {
		world.now++;
	} else {
		step_as(0, KEEL_VAULT_SWEEP, store, below(cells_of(store)->header.top + 9));
	}
}

static void compare(void)
{
	for (uint32_t process = 1; process < PROCESSES; process++) {
		const struct holder *holder = handles[process][below(OBJECTS)];

		if (!holder->index)
			continue;
		EXPECT_EQ(send_as(process, store, holder->index).status, KEEL_OK);
		EXPECT_EQ(send_as(process - 1, store, holder->index).status, KEEL_NOT_THE_HOLDER);
		for (size_t i = 0; i < COUNT_OF(uris); i++)
			EXPECT_EQ(rights_in(store, holder->index, uris[i]),
				  reference_rights(holder, uris[i]));
	}
}

static void renew_handles(void)
{
	for (uint32_t i = OBJECTS; i < PROCESSES * OBJECTS; i++)
		new_handle(i / OBJECTS, i % OBJECTS);
}

void model_open(void)
{
	store = open_store(PROCESSES - 1, 4 * KEEL_STORE_UNIT);
	grant_count = holder_count = 0;
	memset(handles, 0, sizeof(handles));
	memset(world.ceilings, 0xff, sizeof(world.ceilings));
	renew_handles();
}

void model_step(struct choices *given)
{
	choices = given;
	if (holder_count >= HANDLES)
		return;
	take_step();
	compare();
	if (ONE_IN(16))
		audit_store(store);
}

void model_close(void)
{
	renew_handles();
	sweep_all(store);
	audit_store(store);
	EXPECT_EQ(cells_of(store)->header.used, 0);
	EXPECT_EQ(step_as(0, KEEL_VAULT_CLOSE, store, 0).status, KEEL_OK);
}
