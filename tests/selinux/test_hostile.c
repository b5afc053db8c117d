// SPDX-License-Identifier: BSD-3-Clause
/* Any calls with any arguments, on all CPUs at once. */
#include <pthread.h>
#include <stdlib.h>

#include "machine.h"

#define SPACES 6

static uint64_t spaces[SPACES];
static uint32_t daemon_sid, data_sid, secret_sid;

static uint64_t below(unsigned int *seed, uint64_t limit)
{
	return (uint64_t)rand_r(seed) % limit;
}

static uint64_t any_question(unsigned int *seed)
{
	uint64_t class = below(seed, 5) | (below(seed, 4) ? 0 : KEEL_POLICY_CLASS);

	return KEEL_QUESTION(below(seed, 10), below(seed, 40), below(seed, 40), class,
			     below(seed, 2) ? below(seed, 40) : 0x5400 + below(seed, 4));
}

static uint64_t any_argument(unsigned int *seed)
{
	switch (below(seed, 7)) {
	case 0:
		return any_question(seed);
	case 1:
		return BUFFER - PAGE_SIZE + below(seed, 4 * PAGE_SIZE);
	case 2:
		return spaces[below(seed, SPACES)];
	case 3:
		return below(seed, 4) << 16 | below(seed, 40);
	case 4:
		return BIT(below(seed, 64)) - below(seed, 2);
	default:
		return below(seed, 40);
	}
}

static void any_call(unsigned int cpu, unsigned int *seed)
{
	uint64_t number = KEEL_CALL_DECIDE + below(seed, 8);
	uint64_t a = any_argument(seed);

	if (number > KEEL_CALL_MANAGE_POLICY) {
		call_on(cpu, KEEL_CALL_SWITCH_SPACE, spaces[below(seed, SPACES)], 0, 0);
		number = KEEL_CALL_DECIDE;
		a = any_question(seed);
	} else if (number == KEEL_CALL_MANAGE_POLICY) {
		a = below(seed, 10);
	}
	call_on(cpu, number, a, any_argument(seed), any_argument(seed));
}

static void expect_if_cached(uint32_t target, uint32_t allowed, unsigned int cpu)
{
	uint64_t question = KEEL_QUESTION(KEEL_ACCESS, daemon_sid, target, FILE_CLASS, 0);
	struct keel_answer answer;

	if (cached(question, &answer))
		EXPECT_EQ(answer.value, allowed);
	else
		OK(call_on(cpu, KEEL_CALL_DECIDE, question, 0, 0));
}

static void *attack(void *argument)
{
	unsigned int cpu = ((struct cpu *)argument)->index;
	unsigned int seed = cpu + HOST_CPUS * (unsigned int)test_setting("KEEL_RANDOM_SEED", 1);

	for (uint64_t i = test_setting("KEEL_RANDOM_CALLS", 20000); i > 0; i--) {
		any_call(cpu, &seed);
		expect_if_cached(data_sid, READ | IOCTL, cpu);
		expect_if_cached(secret_sid, 0, cpu);
	}
	return NULL;
}

static void expect_true_cache(void)
{
	unsigned int checked = 0;

	for (size_t i = 0; i < (size_t)KEEL_CACHE_SETS * KEEL_CACHE_WAYS; i++) {
		const struct keel_cached *entry =
			&published->cache[i / KEEL_CACHE_WAYS][i % KEEL_CACHE_WAYS];
		const struct keel_answer *fresh = host_memory(BUFFER);

		if (!entry->question)
			continue;
		OK(call_on(0, KEEL_CALL_ASK, entry->question, BUFFER, 0));
		EXPECT(!__builtin_memcmp(fresh, &entry->answer, sizeof(*fresh)));
		checked++;
	}
	EXPECT(checked > KEEL_CACHE_SETS);
}

TEST(hostile_cpus_change_no_decision_and_reach_no_forbidden_domain)
{
	pthread_t threads[HOST_CPUS];
	uint32_t forbidden[3];

	boot();
	spaces[0] = start_daemon();
	for (size_t i = 1; i < SPACES; i++)
		spaces[i] = new_space(i % 2);
	daemon_sid = domain("daemon");
	data_sid = object("data");
	secret_sid = object("secret");
	forbidden[0] = domain("loose");
	forbidden[1] = domain("untrusted_app");
	forbidden[2] = secret_sid;
	domain("child");

	for (size_t i = 0; i < HOST_CPUS; i++)
		EXPECT_EQ(pthread_create(&threads[i], NULL, attack, &host.cpus[i].core), 0);
	for (size_t i = 0; i < HOST_CPUS; i++)
		pthread_join(threads[i], NULL);

	EXPECT(published->enforcing && published->serial == 5 && published->generation == 1);
	for (size_t i = 0; i < SPACES * COUNT_OF(forbidden); i++)
		EXPECT(domain_of(spaces[i % SPACES]) != forbidden[i / SPACES]);
	expect_true_cache();
}
