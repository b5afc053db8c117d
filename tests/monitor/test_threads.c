// SPDX-License-Identifier: BSD-3-Clause
/* Threads as CPUs, all hostile at once. For a longer run, set KEEL_THREAD_ROUNDS. */
#include <linux/futex.h>
#include <pthread.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "audit.h"
#include "firmware.h"
#include "kernel.h"
#include "oracle.h"
#include "secure_world.h"

#define CALLS_PER_ROUND UINT64_C(1500)

/* ThreadSanitizer's, if that is linked. */
__attribute__((weak)) void AnnotateBenignRaceSized(const char *file, int line, const void *start,
						   size_t size, const char *what);

static struct player {
	pthread_t thread;
	struct cpu *cpu;
	struct choices choices;
	uint32_t has_turn;
	uint64_t refusals;
	struct tally tally;
} players[HOST_CPUS];

static pthread_barrier_t start;
static bool by_turns;

/*
 * ThreadSanitizer knows nothing of a bare futex, so it takes calls made by turns for calls made at
 * once. Then it sees a missing lock even on a host with one core, where threads seldom meet.
 */
static void await_turn(struct player *player)
{
	while (by_turns && !LOAD(&player->has_turn))
		syscall(SYS_futex, &player->has_turn, FUTEX_WAIT_PRIVATE, 0, NULL);
}

static void pass_turn(struct player *player)
{
	struct player *next = &players[(player->cpu->index + 1) % HOST_CPUS];

	if (!by_turns)
		return;
	STORE(&player->has_turn, 0);
	STORE(&next->has_turn, 1);
	syscall(SYS_futex, &next->has_turn, FUTEX_WAKE_PRIVATE, 1);
}

static void make_move(struct player *player)
{
	struct choices *choices = &player->choices;
	struct request request = ONE_IN(5) ? next_firmware_request(choices) : next_request(choices);
	const uint64_t *a = request.arguments;
	uintptr_t registers[FIRMWARE_ARGUMENTS] = {a[0], a[1], a[2], a[3]};
	bool refused = false;

	if (request.number == FIRMWARE_REQUEST) {
		firmware_call(player->cpu, registers);
		refused = is_firmware_refusal(a[0], registers[0]);
	} else {
		refused = monitor_call(request.number, a[0], a[1], a[2], player->cpu).status;
	}
	player->tally.successes[request.number] += !refused;
	player->refusals += refused;
}

static void *play(void *player)
{
	pthread_barrier_wait(&start);
	for (uint64_t i = 0; i < CALLS_PER_ROUND; i++) {
		await_turn(player);
		make_move(player);
		pass_turn(player);
	}
	return NULL;
}

static void play_round(uint64_t round, struct tally *tally)
{
	uint64_t refusals = 0;

	boot();
	open_game();
	open_secure_world();
	host.interleave = NULL; /* the oracle needs a machine that stands still */
	if (AnnotateBenignRaceSized)
		AnnotateBenignRaceSized(__FILE__, __LINE__, host_memory(OPTEE_SHARED),
					OPTEE_SHARED_END - OPTEE_SHARED, "the kernel's messages");
	for (size_t i = 0; i < HOST_CPUS; i++)
		players[i] = (struct player){
			.cpu = monitor.cpus[i], .choices.seed = round << 8 | i, .has_turn = i == 0};
	for (size_t i = 0; i < HOST_CPUS; i++)
		EXPECT_EQ(pthread_create(&players[i].thread, NULL, play, &players[i]), 0);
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

static void play_rounds(uint64_t usual_count)
{
	uint64_t rounds = test_setting("KEEL_THREAD_ROUNDS", usual_count);
	struct tally tally = {0};

	EXPECT_EQ(pthread_barrier_init(&start, NULL, HOST_CPUS), 0);
	for (uint64_t round = 0; round < rounds; round++)
		play_round(round, &tally);
	/* They spoil each other's aim, and by how much is up to the scheduler. */
	expect_fair_shares(&tally, rounds * HOST_CPUS * CALLS_PER_ROUND / 4);
	EXPECT(rpc_replies() > 10 * rounds);
}

TEST(hostile_cpus_keep_the_rules)
{
	play_rounds(4);
}

TEST(hostile_cpus_keep_the_rules_by_turns)
{
	by_turns = true;
	play_rounds(2);
}
