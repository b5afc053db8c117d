// SPDX-License-Identifier: BSD-3-Clause
#include <pthread.h>
#include <stdio.h>
#include <string.h>

#include "world.h"

#define MANAGER 1U
#define MANAGES (KEEL_AS_MANAGER | KEEL_OWNS_CONTEXT)

static uint16_t store;
static uint16_t holds[PROCESSES];

static struct reply give(uint32_t from, uint32_t to, uint32_t rights, uint32_t flags,
			 const char *uri)
{
	struct keel_vault_request request = {
		.expiry = KEEL_NEVER,
		.party = party_of(to),
		.rights = rights,
		.flags = flags | (from == MANAGER ? MANAGES : 0),
		.store = store,
		.from = holds[from],
		.to = holds[to],
	};

	party_of(from);

	struct reply reply = request_as(from, KEEL_VAULT_GIVE, request, uri);

	if (reply.value)
		holds[to] = hold_of(reply.value);
	return reply;
}

static uint64_t must(struct reply reply)
{
	EXPECT_EQ(reply.status, KEEL_OK);
	return reply.value;
}

static struct reply revoke(uint32_t process, uint64_t grant)
{
	struct keel_vault_request request = {
		.grant = grant, .flags = KEEL_OWNS_CONTEXT | KEEL_REVOKE, .store = store};

	return request_as(process, KEEL_VAULT_NARROW, request, "");
}

static const char *numbered(const char *stem, uint32_t number)
{
	static char uri[64];

	snprintf(uri, sizeof(uri), "%s/%u", stem, number);
	return uri;
}

static void start(uint32_t size)
{
	start_world();
	store = open_store(PROCESSES - 1, size);
}

static uint32_t fill(uint32_t from, uint32_t to, enum keel_status ending)
{
	uint32_t count = 0;
	uintptr_t status = KEEL_OK;

	while ((status = give(from, to, 1, 0, numbered("c://x", count)).status) == KEEL_OK)
		count++;
	EXPECT_EQ(status, ending);
	return count;
}

TEST(a_spent_quota_harms_no_other_app)
{
	start(KEEL_STORE_UNIT);

	uint64_t root = must(give(MANAGER, 2, 1, 0, ""));

	must(give(MANAGER, 3, 1, 0, ""));
	EXPECT(fill(2, 4, KEEL_QUOTA_SPENT) > 100);
	/* Another domain of that app has no quota of its own, and the receiver's is whole. */
	EXPECT_EQ(give(3, 4, 1, 0, "c://y").status, KEEL_QUOTA_SPENT);
	must(give(MANAGER, 4, 2, 0, ""));
	must(give(4, 6, 2, 0, ""));
	EXPECT_EQ(rights_in(store, holds[4], "c://x/99"), 3);

	must(revoke(MANAGER, root));
	sweep_all(store);
	must(give(3, 4, 1, 0, "c://y"));
	audit_store(store);
}

TEST(a_full_vault_refuses_and_recovers)
{
	uint32_t half = KEEL_STORE_MAX - KEEL_STORE_UNIT;

	start(half);
	must(give(MANAGER, 2, 1, 0, ""));
	EXPECT_EQ(step_as(6, KEEL_VAULT_OPEN, KEEL_STORE_MAX / 4, 0).status, KEEL_QUOTA_SPENT);
	EXPECT_EQ(step_as(2, KEEL_VAULT_OPEN, half, 0).status, KEEL_VAULT_FULL);
	open_store(2, KEEL_STORE_UNIT);
	EXPECT_EQ(rights_in(store, holds[2], ""), 1);

	must(step_as(0, KEEL_VAULT_CLOSE, store, 0));
	EXPECT_EQ(send_as(2, store, holds[2]).status, KEEL_NOT_THE_HOLDER);
	EXPECT_EQ(open_store(4, half), store);
	EXPECT_EQ(send_as(2, store, holds[2]).status, KEEL_NOT_THE_HOLDER);
	EXPECT_EQ(cells_of(store)[holds[2]].hold.party, 0);
}

TEST(delegators_cannot_crowd_out_the_manager)
{
	start(KEEL_STORE_UNIT);
	for (uint32_t from = 2; from < PROCESSES; from += 2) {
		uint32_t rights = 1;

		must(give(MANAGER, from, UINT16_MAX, 0, ""));
		while (give(from, 3, rights, 0, "").status == KEEL_OK)
			rights++;
		EXPECT_EQ(give(from, 3, rights, 0, "").status, KEEL_TOO_MANY_GRANTS);
		EXPECT(from != 4 || rights > 8);
	}
	must(revoke(2, must(give(2, 3, 1, 0, ""))));
	sweep_all(store);
	must(give(MANAGER, 3, 1U << 31, 0, ""));
	audit_store(store);
}

TEST(revoking_a_large_tree_writes_one_cell)
{
	static struct keel_cell before[KEEL_STORE_MAX / sizeof(struct keel_cell)];
	uint32_t size = 3U << 20, changed = 0;

	start(size);

	uint64_t root = must(give(MANAGER, 2, 1, 0, ""));

	for (uint32_t i = 0; i < 10000; i++) {
		char stem[32];

		snprintf(stem, sizeof(stem), "c://x/%u", i / 100);
		if (i % 100 == 0)
			must(give(2, 4, 1, KEEL_PREFIX, stem));
		must(give(4, 6, 1, 0, numbered(stem, i)));
	}
	EXPECT_EQ(rights_in(store, holds[6], "c://x/99/9999"), 1);
	memcpy(before, cells_of(store), size);
	must(revoke(MANAGER, root));
	for (uint32_t i = 1; i < cells_of(store)->header.cells; i++)
		changed +=
			memcmp(before[i].text, cells_of(store)[i].text, KEEL_TEXT_PER_CELL) != 0 ||
			before[i].flags != cells_of(store)[i].flags;
	EXPECT_EQ(changed, 1);
	EXPECT_EQ(rights_in(store, holds[6], "c://x/99/9999"), 0);

	uint64_t cursor = 0;

	do {
		uint32_t used = cells_of(store)->header.used;

		cursor = must(step_as(0, KEEL_VAULT_SWEEP, store, cursor));
		EXPECT(used - cells_of(store)->header.used <= 32);
	} while (cursor);
	EXPECT(cells_of(store)->header.used < 10);
	audit_store(store);
}

TEST(uris_have_limits_and_one_form)
{
	char uri[KEEL_URI_MAX + 64] = "";

	start(KEEL_STORE_UNIT);
	EXPECT_EQ(must(give(MANAGER, 2, 1, KEEL_PREFIX, "c://a/")),
		  must(give(MANAGER, 2, 1, KEEL_PREFIX, "c://a")));
	EXPECT_EQ(rights_in(store, holds[2], "c://a/"), 1);
	EXPECT_EQ(rights_in(store, holds[2], "c://a/..b"), 1);
	EXPECT_EQ(rights_in(store, holds[2], "c://a/.."), 0);
	EXPECT_EQ(rights_in(store, holds[2], "c://a/..?x"), 0);
	EXPECT_EQ(rights_in(store, holds[2], "c://a/..#x"), 0);
	EXPECT_EQ(rights_in(store, holds[2], "c://"), 0);
	must(give(MANAGER, 2, 4, KEEL_PREFIX, "file:///"));
	EXPECT_EQ(rights_in(store, holds[2], "file:///x"), 4);
	EXPECT_EQ(rights_in(store, holds[2], "file://host/x"), 0);
	EXPECT_EQ(give(MANAGER, 2, 4, KEEL_PREFIX, "/").status, KEEL_BAD_URI);

	memset(uri, 'x', KEEL_URI_MAX);
	must(give(MANAGER, 2, 2, KEEL_PREFIX, uri));
	memcpy(uri + KEEL_URI_MAX, "/longer", 8);
	EXPECT_EQ(rights_in(store, holds[2], uri), 2);
	uri[KEEL_URI_MAX] = 'x';
	EXPECT_EQ(rights_in(store, holds[2], uri), 0);

	memset(uri + 1, '/', KEEL_URI_SLASHES_MAX + 1);
	uri[KEEL_URI_SLASHES_MAX + 2] = '\0';
	EXPECT_EQ(give(MANAGER, 2, 1, 0, uri).status, KEEL_BAD_URI);
	uri[KEEL_URI_SLASHES_MAX + 1] = '\0';
	must(give(MANAGER, 2, 1, 0, uri));
}

TEST(a_store_has_one_manager_at_a_time)
{
	start(KEEL_STORE_UNIT);
	replace_process(3, MANAGER_DOMAIN);

	uint64_t grant = must(give(MANAGER, 2, 1, 0, ""));

	EXPECT_EQ(give(3, 2, 2, MANAGES, "").status, KEEL_NOT_THE_MANAGER);
	replace_process(MANAGER, 4);
	EXPECT_EQ(give(MANAGER, 2, 2, 0, "").status, KEEL_NOT_THE_MANAGER);
	EXPECT_EQ(give(3, 2, 2, KEEL_AS_MANAGER, "").status, KEEL_NOT_THE_MANAGER);
	must(give(3, 2, 2, MANAGES, ""));
	must(revoke(3, grant));
	EXPECT_EQ(rights_in(store, holds[2], ""), 2);
}

TEST(a_call_asks_the_policy_only_after_a_change)
{
	start(KEEL_STORE_UNIT);
	must(give(MANAGER, 2, 3, 0, ""));
	world.ceilings_asked = 0;
	must(send_as(2, store, holds[2]));
	EXPECT_EQ(world.ceilings_asked, 0);
	world.ceilings[2] = 1;
	world.generation++;
	must(send_as(2, store, holds[2]));
	must(send_as(2, store, holds[2]));
	EXPECT_EQ(world.ceilings_asked, 1);
	EXPECT_EQ(rights_in(store, holds[2], ""), 1);
}

/* The service reads with no lock, so it can meet any mixture of old and new cells. */
TEST(a_reader_survives_any_cells)
{
	static struct keel_cell cells[KEEL_STORE_UNIT / sizeof(struct keel_cell)];
	uint64_t seed = 1;

	for (uint32_t round = 0; round < 100; round++) {
		for (size_t i = 0; i < sizeof(cells) / 2; i++)
			((uint16_t *)cells)[i] = (uint16_t)random_below(&seed, round % 2 ? 600 : 4);
		cells->header.cells = COUNT_OF(cells);
		cells->header.seed = 0;
		for (uint32_t hold = 0; hold < 600; hold++) {
			cells[1 + hold % 500].grant.hash = 0;
			EXPECT_EQ(keel_store_rights(cells, hold, "c://a/b", 7, KEEL_NEVER), 0);
		}
	}
}

static void *be_hostile(void *argument)
{
	static const char *const uris[] = {"", "c://a", "c://a/b", "c://a/b/c"};
	uint64_t seed = *(uint64_t *)argument, known[8] = {0};

	for (uint64_t i = 0; i < test_setting("KEEL_THREAD_ROUNDS", 30000); i++) {
		uint32_t process = random_below(&seed, PROCESSES),
			 choice = random_below(&seed, 100);
		uint32_t victim = random_below(&seed, PROCESSES);
		struct keel_vault_request request = {
			.grant = known[random_below(&seed, 8)],
			.expiry = random_below(&seed, 4) ? KEEL_NEVER : LOAD(&world.now) + 5,
			.party = party_of(victim),
			.rights = random_below(&seed, 4),
			.flags = random_below(&seed, 0x81),
			.store = (uint16_t)(store + random_below(&seed, 2)),
			.from = (uint16_t)random_below(&seed, 40),
			.to = (uint16_t)(random_below(&seed, 40) * random_below(&seed, 2)),
		};

		if (choice < 50) {
			uint64_t id =
				request_as(process, KEEL_VAULT_GIVE, request, uris[i % 4]).value;

			known[i % 8] = id ? id : known[i % 8];
			((uint64_t *)argument)[1] += id != 0;
		} else if (choice < 60) {
			request_as(process, KEEL_VAULT_NARROW, request, "");
		} else if (choice < 65) {
			request_as(process, KEEL_VAULT_HELD, request, uris[i % 4]);
		} else if (choice < 75) {
			send_as(process, request.store, request.from);
		} else if (choice < 94) {
			step_as(process, choice < 80 ? KEEL_VAULT_RELEASE : KEEL_VAULT_SWEEP,
				request.store, request.from);
		} else if (choice < 96) {
			step_as(process, KEEL_VAULT_CLOSE, store + 1U, 0);
			step_as(process, KEEL_VAULT_OPEN, KEEL_STORE_UNIT | (uint64_t)LABEL << 32,
				i);
		} else if (victim > MANAGER) {
			replace_process(victim, victim);
			__atomic_fetch_add(&world.generation, 1, __ATOMIC_RELAXED);
			__atomic_fetch_add(&world.now, 1, __ATOMIC_RELAXED);
		}
	}
	return NULL;
}

TEST(hostile_cpus_leak_nothing)
{
	pthread_t threads[4];
	uint64_t seeds_and_gifts[4][2] = {{1}, {2}, {3}, {4}};

	start(KEEL_STORE_UNIT);
	for (size_t i = 0; i < COUNT_OF(threads); i++)
		EXPECT_EQ(pthread_create(&threads[i], NULL, be_hostile, seeds_and_gifts[i]), 0);
	for (size_t i = 0; i < COUNT_OF(threads); i++) {
		pthread_join(threads[i], NULL);
		EXPECT(seeds_and_gifts[i][1] > 20);
	}
	audit_store(store);
	for (uint32_t i = 0; i < cells_of(store)->header.cells; i++)
		step_as(0, KEEL_VAULT_RELEASE, store, i);
	sweep_all(store);
	EXPECT_EQ(cells_of(store)->header.used, 0);
}
