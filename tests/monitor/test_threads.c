// SPDX-License-Identifier: BSD-3-Clause
/* Threads as CPUs, all hostile at once. For a longer run, set KEEL_THREAD_ROUNDS. */
#include <pthread.h>

#include "adversary.h"
#include "audit.h"
#include "firmware.h"
#include "kernel.h"
#include "oracle.h"

#define CALLS_PER_ROUND UINT64_C(1500)

struct player {
	pthread_t thread;
	struct cpu *cpu;
	uint64_t random;
	uint64_t refusals;
	struct tally tally;
};

static pthread_barrier_t start;

static void *play(void *argument)
{
	struct player *player = argument;

	pthread_barrier_wait(&start);
	for (uint64_t i = 0; i < CALLS_PER_ROUND; i++) {
		struct request request = next_request(&player->random);
		const uint64_t *a = request.arguments;
		uintptr_t registers[FIRMWARE_ARGUMENTS] = {a[0], a[1], a[2], a[3]};

		if (request.number == FIRMWARE_REQUEST)
			firmware_call(player->cpu, registers);
		else
			registers[0] =
				monitor_call(request.number, a[0], a[1], a[2], player->cpu).status;
		player->tally.successes[request.number] += registers[0] == 0;
		/* A bent CPU_OFF can be PSCI_FEATURES, whose "no" is not a refusal. */
		player->refusals += registers[0] != 0 &&
				    !(request.number == FIRMWARE_REQUEST && a[0] == PSCI_FEATURES);
	}
	return NULL;
}

static void play_round(uint64_t round, struct tally *tally)
{
	struct player players[HOST_CPUS];
	uint64_t refusals = 0;

	boot();
	open_game();
	host.interleave = NULL; /* the oracle needs a machine that stands still */
	for (size_t i = 0; i < HOST_CPUS; i++) {
		players[i] = (struct player){.cpu = monitor.cpus[i], .random = round << 8 | i};
		EXPECT_EQ(pthread_create(&players[i].thread, NULL, play, &players[i]), 0);
	}
	for (size_t i = 0; i < HOST_CPUS; i++) {
		EXPECT_EQ(pthread_join(players[i].thread, NULL), 0);
		refusals += players[i].refusals;
		for (size_t number = 0; number < COUNT_OF(tally->successes); number++)
			tally->successes[number] += players[i].tally.successes[number];
	}
	oracle_check();
	EXPECT_EQ(audit_tables().disagreements, 0);
	EXPECT_EQ(shared_log()->refusals, refusals);
}

TEST(hostile_cpus_keep_the_rules)
{
	uint64_t rounds = test_setting("KEEL_THREAD_ROUNDS", 4);
	struct tally tally = {0};

	EXPECT_EQ(pthread_barrier_init(&start, NULL, HOST_CPUS), 0);
	for (uint64_t round = 0; round < rounds; round++)
		play_round(round, &tally);
	/* They spoil each other's aim, and by how much is up to the scheduler. */
	expect_fair_shares(&tally, rounds * HOST_CPUS * CALLS_PER_ROUND / 4);
}
