// SPDX-License-Identifier: BSD-3-Clause
/* Requests that no honest kernel makes, and the exact edge of each limit. */
#include "cells.h"
#include "later.h"
#include "world.h"

#define MANAGER 1U
#define MANAGES (KEEL_AS_MANAGER | KEEL_OWNS_CONTEXT)
#define OBJECT 0x1000U
#define BLOCK (2U << 20)
#define UNITS(count) ((uint32_t)((uint64_t)(count)*KEEL_STORE_UNIT))

#define REFUSED(expected, reply) EXPECT_EQ((reply).status, expected)
#define REQUEST(...)                  \
	((struct keel_vault_request){ \
		.expiry = KEEL_NEVER, .store = store, .object = OBJECT, __VA_ARGS__})
#define give(process, uri, ...) request_as(process, KEEL_VAULT_GIVE, REQUEST(__VA_ARGS__), uri)
#define narrow(process, ...) request_as(process, KEEL_VAULT_NARROW, REQUEST(__VA_ARGS__), "")
#define held(process, hold, uri) request_as(process, KEEL_VAULT_HELD, REQUEST(.from = (hold)), uri)

static uint16_t store;
static struct keel_cell *cells;

static uint64_t must(struct reply reply)
{
	EXPECT_EQ(reply.status, KEEL_OK);
	return reply.value;
}

static void open_another(void)
{
	store = open_store(PROCESSES - 1, KEEL_STORE_UNIT);
	cells = (struct keel_cell *)cells_of(store);
}

static void start(void)
{
	start_world();
	party_of(MANAGER);
	open_another();
}

static uint64_t grant_to(uint32_t process, uint32_t rights, const char *uri)
{
	return must(
		give(MANAGER, uri, .party = party_of(process), .rights = rights, .flags = MANAGES));
}

static uint16_t new_hold(uint32_t process, uint32_t rights)
{
	return hold_of(grant_to(process, rights, ""));
}

static struct keel_cell *cell_of(uint64_t grant)
{
	return &cells[keel_find_grant(cells, keel_first_in(cells, KEEL_GRANT_BUCKET(grant)),
				      grant)];
}

TEST(a_malformed_request_is_refused_and_logged)
{
	start();

	struct keel_vault_request request = REQUEST(.from = new_hold(2, 1));

	EXPECT_EQ(must(step_as(2, KEEL_VAULT_HELD, (uintptr_t)&request, 0)), 1);
	world.unreadable = &request;
	REFUSED(KEEL_BAD_ARGUMENT, step_as(2, KEEL_VAULT_HELD, (uintptr_t)&request, 0));
	world.unreadable = request.uri;
	REFUSED(KEEL_BAD_ARGUMENT, step_as(2, KEEL_VAULT_HELD, (uintptr_t)&request, 0));
	EXPECT_EQ(world.refusals, 2);

	request.length = KEEL_URI_MAX + 1;
	REFUSED(KEEL_BAD_ARGUMENT, request_as(2, KEEL_VAULT_HELD, request, NULL));
	REFUSED(KEEL_BAD_ARGUMENT, give(2, "", .flags = KEEL_REVOKE << 1));
	REFUSED(KEEL_BAD_ARGUMENT, step_as(2, KEEL_VAULT_SWEEP + 1, store, 0));
	REFUSED(KEEL_NO_SUCH_SPACE, step_as(KEEL_SPACE_EMPTY, KEEL_VAULT_JOIN, 0, 0));
	REFUSED(KEEL_NO_POLICY, step_as(KEEL_SPACE_EMPTY, KEEL_VAULT_OPEN, UNITS(1), 0));
	REFUSED(KEEL_BAD_ARGUMENT, step_as(2, KEEL_VAULT_OPEN, 0, 0));
	REFUSED(KEEL_BAD_ARGUMENT, step_as(2, KEEL_VAULT_OPEN, UNITS(1) + 1, 0));
	REFUSED(KEEL_BAD_ARGUMENT, step_as(2, KEEL_VAULT_OPEN, KEEL_STORE_MAX + UNITS(1), 0));
}

TEST(a_store_is_named_by_its_first_unit)
{
	start_world();

	uint64_t first = open_store(2, UNITS(2));
	uint64_t bad[] = {0, first + 1, first + 2, KEEL_VAULT_MAX / KEEL_STORE_UNIT, BIT(40)};

	for (size_t i = 0; i < COUNT_OF(bad); i++) {
		store = (uint16_t)bad[i];
		REFUSED(KEEL_NO_SUCH_STORE, step_as(2, KEEL_VAULT_SWEEP, bad[i], 0));
		REFUSED(KEEL_NO_SUCH_STORE, held(2, 0, ""));
	}
	must(step_as(2, KEEL_VAULT_SWEEP, first, UINT32_MAX));
}

static void unlock(int signal_number)
{
	(void)signal_number;
	store_unlock(cells);
}

TEST(a_call_waits_for_a_store_that_is_locked)
{
	start();

	uint16_t hold = new_hold(2, 1);

	EXPECT(store_lock(store));
	after_a_long_wait(unlock);
	must(send_as(2, store, hold));
}

TEST(the_vault_grows_only_by_the_next_block_and_up_to_its_limit)
{
	start_world();
	REFUSED(KEEL_BAD_ARGUMENT, step_as(0, KEEL_VAULT_DONATE, VAULT_BASE + VAULT_SIZE, 0));
	world.has_more_ram = true;
	REFUSED(KEEL_BAD_ARGUMENT, step_as(0, KEEL_VAULT_DONATE, VAULT_BASE, 0));
	for (uint64_t at = VAULT_SIZE; at < KEEL_VAULT_MAX; at += BLOCK)
		must(step_as(0, KEEL_VAULT_DONATE, VAULT_BASE + at, 0));
	REFUSED(KEEL_BAD_ARGUMENT, step_as(0, KEEL_VAULT_DONATE, VAULT_BASE + KEEL_VAULT_MAX, 0));
}

TEST(a_store_needs_units_in_a_row_and_a_closed_one_costs_nothing)
{
	uint16_t large[3];

	start_world();
	for (uint32_t i = 0; i < COUNT_OF(large); i++) {
		large[i] = open_store(1 + 2 * i, UNITS(60));
		open_store(6, UNITS(1));
	}
	for (uint32_t i = 0; i < COUNT_OF(large); i++)
		must(step_as(0, KEEL_VAULT_CLOSE, large[i], 0));
	REFUSED(KEEL_VAULT_FULL, step_as(2, KEEL_VAULT_OPEN, UNITS(100), 0));
	open_store(4, UNITS(72));
	open_store(2, UNITS(60));
	open_store(1, UNITS(60));
}

TEST(a_hold_is_one_live_cell_of_one_store_and_one_party)
{
	start();

	uint16_t first = store, own = new_hold(2, 1), other = new_hold(4, 1);

	REFUSED(KEEL_NOT_THE_HOLDER, held(2, other, ""));
	REFUSED(KEEL_NOT_THE_HOLDER, give(2, "", .from = other, .party = party_of(3), .rights = 1));
	REFUSED(KEEL_BAD_ARGUMENT, step_as(0, KEEL_VAULT_RELEASE, store, own + 1U));
	must(step_as(0, KEEL_VAULT_RELEASE, store, own));
	REFUSED(KEEL_NOT_THE_HOLDER, send_as(2, store, own));
	open_another();
	REFUSED(KEEL_NOT_THE_HOLDER, send_as(2, first, cells->header.cells + new_hold(2, 1)));
}

TEST(a_gift_stays_with_its_object_and_goes_to_a_live_party)
{
	start();

	uint16_t giver = new_hold(2, 1), receiver = new_hold(4, 1);
	struct keel_vault_request request =
		REQUEST(.from = giver, .party = party_of(6), .rights = 1);

	request.object++;
	REFUSED(KEEL_NOT_THE_HOLDER, request_as(2, KEEL_VAULT_GIVE, request, ""));
	request.flags = MANAGES;
	request.to = receiver;
	REFUSED(KEEL_NOT_THE_HOLDER, request_as(MANAGER, KEEL_VAULT_GIVE, request, ""));

	REFUSED(KEEL_NO_SUCH_PARTY, give(2, "", .from = giver, .party = PROCESSES));
	REFUSED(KEEL_NO_SUCH_PARTY, give(2, "", .from = giver, .party = party_of(6), .to = 1));
	replace_process(4, 4);
	REFUSED(KEEL_NO_SUCH_PARTY,
		give(2, "", .from = giver, .party = party_of(4), .to = receiver));
}

TEST(a_prefix_covers_what_lies_below_it_and_nothing_that_climbs_out)
{
	static const char *const below[] = {"c://p",	  "c://p/q",   "c://p/q..",  "c://p/q./r",
					    "c://p/.q/r", "c://p/..q", "c://p/q../r"};
	static const char *const climbing[] = {"c://p/..", "c://p/../q", "c://p/..?q",
					       "c://p/..#q"};

	start();

	uint16_t hold = hold_of(grant_to(2, 2, "c://exact"));

	must(give(MANAGER, "c://p", .to = hold, .rights = 1, .flags = MANAGES | KEEL_PREFIX));
	for (size_t i = 0; i < COUNT_OF(below); i++)
		EXPECT_EQ(must(held(2, hold, below[i])), 1);
	for (size_t i = 0; i < COUNT_OF(climbing); i++) {
		EXPECT_EQ(must(held(2, hold, climbing[i])), 0);
		REFUSED(KEEL_BAD_URI, give(2, climbing[i], .from = hold, .to = hold, .rights = 1));
	}
	EXPECT_EQ(must(held(2, hold, "c://exact")), 2);
	EXPECT_EQ(must(held(2, hold, "c://exact/more")), 0);
}

TEST(a_grant_ends_at_its_expiry_and_only_its_givers_end_it_sooner)
{
	start();

	uint64_t grant = grant_to(2, 1, "");
	const struct keel_journal *journal = arch_memory(VAULT_BASE);
	struct keel_vault_request request = REQUEST(.grant = grant, .rights = 1);

	party_of(4);
	REFUSED(KEEL_NOT_THE_GIVER, narrow(4, .grant = grant, .flags = KEEL_REVOKE));
	EXPECT_EQ(journal->count, 1);
	request.expiry = world.now + 1;
	must(request_as(2, KEEL_VAULT_NARROW, request, ""));
	EXPECT_EQ(must(held(2, hold_of(grant), "")), 1);
	world.now++;
	EXPECT_EQ(must(held(2, hold_of(grant), "")), 0);
}

/* No test could search for such a collision, so each is made by changing the grant. */
TEST(a_grant_that_only_shares_a_bucket_or_a_hash_gives_nothing)
{
	start();
	for (unsigned int change = 0; change < 5; change++) {
		open_another();

		uint64_t grant = grant_to(2, 1, "c://x");
		uint16_t hold = hold_of(grant);
		struct keel_cell *cell = cell_of(grant);

		cell->kind = change == 0 ? KEEL_CELL_TEXT : cell->kind;
		cell->grant.hold = change == 1 ? 0 : hold;
		cell->grant.hash += change == 2;
		cell->grant.length = change == 3 ? 4 : 5;
		cells[cell->grant.text].text[4] = change == 4 ? 'y' : 'x';
		if (change == 0)
			REFUSED(KEEL_NO_SUCH_GRANT, narrow(2, .grant = grant));
		EXPECT_EQ(must(held(2, hold, "c://x")), 0);
		REFUSED(KEEL_NOT_HELD,
			give(2, "c://x", .from = hold, .party = party_of(4), .rights = 1));
		EXPECT(must(give(MANAGER, "c://x", .to = hold, .rights = 1, .flags = MANAGES)) !=
		       grant);
	}
}

TEST(a_grants_id_names_no_bucket_beyond_its_store)
{
	start();

	struct keel_cell *cell = cell_of(grant_to(2, 1, ""));

	cell->grant.id |= UINT16_MAX;
	((uint16_t *)&cells[1])[UINT16_MAX] = (uint16_t)(cell - cells);
	REFUSED(KEEL_NO_SUCH_GRANT, narrow(2, .grant = cell->grant.id));
}

TEST(a_delegation_draws_on_a_few_grants_and_is_not_one_of_its_parts)
{
	start();

	uint16_t giver = new_hold(2, 0xffff0000), receiver = new_hold(4, 0);

	for (uint32_t bit = 0; bit <= KEEL_PARENTS_MAX; bit++)
		must(give(MANAGER, "", .to = giver, .rights = 1U << bit, .flags = MANAGES));
	must(give(2, "", .from = giver, .to = receiver, .rights = 0xffff0000));
	REFUSED(KEEL_TOO_MANY_GRANTS, give(2, "", .from = giver, .to = receiver, .rights = 0x1ff));

	uint64_t whole = must(give(2, "", .from = giver, .to = receiver, .rights = 0xff));

	EXPECT(must(give(2, "", .from = giver, .to = receiver, .rights = 1)) != whole);
	audit_store(store);
}

TEST(the_header_is_nobodys_parent_or_account)
{
	start();
	must(narrow(2, .grant = grant_to(2, 1, ""), .flags = KEEL_REVOKE));
	EXPECT_EQ(cells->users, 0);
	must(step_as(0, KEEL_VAULT_RELEASE, store, keel_first_cell(cells)));
	sweep_all(store);
	EXPECT(cells->header.used == 0 && cells->users == 0);
}

static void fill_bucket(uint32_t bucket, uint32_t length)
{
	for (uint32_t index = keel_first_in(cells, bucket); index; index = cells[index].next)
		length--;
	while (length--)
		bucket_add(cells, bucket, cell_take(cells, KEEL_CELL_ACCOUNT, 0));
}

TEST(a_crowded_bucket_keeps_room_for_the_manager_and_then_for_an_account)
{
	start();

	uint64_t grant = grant_to(4, 1, "");
	uint16_t giver = new_hold(2, 0xff), receiver = hold_of(grant);

	fill_bucket(KEEL_GRANT_BUCKET(grant), KEEL_CHAIN_MAX - 2 * KEEL_PARENTS_MAX - 1);
	must(give(2, "", .from = giver, .to = receiver, .rights = 2));
	REFUSED(KEEL_TOO_MANY_GRANTS, give(2, "", .from = giver, .to = receiver, .rights = 4));
	fill_bucket(KEEL_GRANT_BUCKET(grant), KEEL_CHAIN_MAX - 2);
	must(give(MANAGER, "", .to = receiver, .rights = 4, .flags = MANAGES));
	REFUSED(KEEL_TOO_MANY_GRANTS,
		give(MANAGER, "", .to = receiver, .rights = 8, .flags = MANAGES));

	fill_bucket(keel_bucket(cells, 0, cells->header.seed ^ (uint64_t)app_of(6) << 16),
		    KEEL_CHAIN_MAX);
	REFUSED(KEEL_VAULT_FULL, give(MANAGER, "", .party = party_of(6), .flags = MANAGES));
}

static void leave_unused(uint32_t count)
{
	cells->header.used = cells->header.cells - keel_first_cell(cells) - count;
}

/* An app may hold no more than it leaves free. */
TEST(a_quota_counts_a_new_hold_and_a_new_account)
{
	start();
	leave_unused(5);
	REFUSED(KEEL_VAULT_FULL, give(MANAGER, "", .party = party_of(2), .flags = MANAGES));
	leave_unused(6);

	uint16_t hold = new_hold(2, 1);

	leave_unused(5);
	REFUSED(KEEL_QUOTA_SPENT, give(MANAGER, "", .party = party_of(3), .flags = MANAGES));
	leave_unused(4);
	must(give(MANAGER, "", .to = hold, .rights = 2, .flags = MANAGES));
}
