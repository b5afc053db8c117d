// SPDX-License-Identifier: BSD-3-Clause
/* Any calls with any arguments, on all CPUs at once. */
#include <pthread.h>

#include "hostile.h"

static uint32_t daemon_sid, data_sid, secret_sid;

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
	struct choices choices = {.seed = cpu + HOST_CPUS * test_setting("KEEL_RANDOM_SEED", 1)};

	for (uint64_t i = test_setting("KEEL_RANDOM_CALLS", 20000); i > 0; i--) {
		any_call(cpu, &choices);
		expect_if_cached(data_sid, READ | IOCTL, cpu);
		expect_if_cached(secret_sid, 0, cpu);
	}
	return NULL;
}

TEST(hostile_cpus_change_no_decision_and_reach_no_forbidden_domain)
{
	pthread_t threads[HOST_CPUS];
	uint32_t forbidden[3];

	boot_with_spaces();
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
	EXPECT(expect_true_cache() > KEEL_CACHE_SETS);
}
