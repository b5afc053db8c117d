// SPDX-License-Identifier: BSD-3-Clause
/*
 * `race ROUNDS`: apps call, delegate, revoke and release as fast as they can, while the script
 * kills them and has the manager grant and revoke. No call may carry a right that the manager has
 * taken back, and nothing may be left at the end.
 */
#include <inttypes.h>
#include <stdio.h>
#include <unistd.h>

#include "expect.h"

#define WORKERS 6
#define RIGHTS 4
#define URI "c://a/b"

static struct actor *service;

static struct {
	struct actor *workers[WORKERS];
	uint32_t states[RIGHTS]; /* odd while the manager may have that right out */
	uint64_t calls, calls_with_rights, delegations, revocations, stale_rights;
} * shared;

#define COUNT(name) __atomic_fetch_add(&shared->name, 1, __ATOMIC_SEQ_CST)
#define READ(name) __atomic_load_n(&shared->name, __ATOMIC_SEQ_CST)

static int check(struct keel_incoming *call)
{
	uint32_t before[RIGHTS];

	for (int i = 0; i < RIGHTS; i++)
		before[i] = READ(states[i]);

	uint32_t rights = keel_caller_uri_rights(call, URI);

	for (int i = 0; i < RIGHTS; i++) {
		if ((rights >> i & 1) && before[i] % 2 == 0 && READ(states[i]) == before[i])
			COUNT(stale_rights);
	}
	if (rights >> RIGHTS)
		COUNT(stale_rights);
	if (rights)
		COUNT(calls_with_rights);
	COUNT(calls);
	return 0;
}

/* Any of these may fail, since its peer may be dead or its handle released. */
static long work(struct actor *self)
{
	unsigned int seed = (unsigned int)self->pid;
	uint64_t given[4] = {0};

	for (;;) {
		const struct actor *peer = READ(workers[rand_r(&seed) % WORKERS]);
		uint32_t *place = &rig_handles[service->number];
		uint32_t handle = __atomic_load_n(place, __ATOMIC_RELAXED);
		int choice = rand_r(&seed) % 40;
		struct keel_terms terms = {
			.rights = (uint32_t)rand_r(&seed),
			.flags = KEEL_AT_MOST | KEEL_PREFIX,
			.uri = choice % 2 ? URI : NULL,
		};

		if (!handle || !peer || !rig_handles[peer->number])
			usleep(1000);
		else if (choice < 12)
			keel_call(rig_binder, handle, RIG_CUSTOM, NULL, NULL);
		else if (choice < 16)
			keel_call_one_way(rig_binder, handle, RIG_CUSTOM, NULL);
		else if (choice < 24)
			rig_send_handle(service, peer, &terms);
		else if (choice < 32)
			keel_give(rig_binder, handle, rig_handles[peer->number], &terms);
		else if (choice < 39 && keel_revoke(rig_binder, given[choice % 4]) == 0)
			COUNT(revocations);
		else if (choice == 39 && (handle = __atomic_exchange_n(place, 0, __ATOMIC_RELAXED)))
			keel_release(rig_binder, handle);
		if (terms.grant) {
			given[rand_r(&seed) % 4] = terms.grant;
			COUNT(delegations);
		}
	}
	return 0;
}

static long add_thread(struct actor *self)
{
	(void)self;
	rig_add_thread();
	return 0;
}

static void start_worker(unsigned int place)
{
	struct actor *worker = rig_actor(place % 2 ? RIG_APP : RIG_OTHER_APP, 0);

	for (int i = 0; i < WORKERS; i++) {
		struct actor *other = shared->workers[i];

		if (other) {
			rig_introduce(other, worker);
			rig_introduce(worker, other);
		}
	}
	__atomic_store_n(&shared->workers[place], worker, __ATOMIC_SEQ_CST);
	rig_begin(worker, work);
}

static void kill_worker(unsigned int place)
{
	rig_kill(__atomic_exchange_n(&shared->workers[place], NULL, __ATOMIC_SEQ_CST));
}

static void play(unsigned int round, uint64_t *grant)
{
	unsigned int right = round % RIGHTS;
	struct keel_terms terms = {.rights = 1U << right, .flags = KEEL_AS_MANAGER};
	uint64_t calls = READ(calls);

	COUNT(states[right]);
	rig_pass(rig_manager(), shared->workers[round % WORKERS], service, &terms);
	grant[right] = terms.grant;
	for (int i = 0; i < 20 && READ(calls) < calls + 20; i++)
		usleep(2000);
	if (round % 2) {
		kill_worker(round * 7 / 2 % WORKERS);
		start_worker(round * 7 / 2 % WORKERS);
	}
	if (round >= 2) {
		int error = rig_revoke(rig_manager(), grant[(round - 2) % RIGHTS]);

		EXPECT(error == 0 || error == -ENOENT, true);
		COUNT(states[(round - 2) % RIGHTS]);
	}
}

int main(int argc, char **argv)
{
	unsigned long rounds = argc == 2 ? strtoul(argv[1], NULL, 10) : 0;
	uint64_t grants[RIGHTS] = {0};

	shared = rig_share(sizeof(*shared));
	rig_start();
	service = rig_actor(NULL, 2UL * KEEL_STORE_UNIT);
	service->handler = check;
	rig_run(service, add_thread);
	rig_run(service, add_thread);
	for (unsigned int i = 0; i < WORKERS; i++)
		start_worker(i);
	for (unsigned int round = 0; round < rounds; round++)
		play(round, grants);
	for (unsigned int i = 0; i < WORKERS; i++)
		kill_worker(i);
	for (int i = 0; i < 3000 && rig_cells_used(service->pid); i++)
		usleep(10000);
	printf("{\"calls\": %" PRIu64 ", \"calls_with_rights\": %" PRIu64
	       ", \"delegations\": %" PRIu64 ", \"revocations\": %" PRIu64
	       ", \"stale_rights\": %" PRIu64 ", \"cells_left\": %ld}\n",
	       shared->calls, shared->calls_with_rights, shared->delegations, shared->revocations,
	       shared->stale_rights, rig_cells_used(service->pid));
	return EXIT_SUCCESS;
}
