// SPDX-License-Identifier: BSD-3-Clause
/* For a longer or another run, set KEEL_RANDOM_CALLS or KEEL_RANDOM_SEED. */
#include <inttypes.h>
#include <stdio.h>

#include "adversary.h"
#include "kernel.h"
#include "tlb.h"

/* Kernel links and splits are for good, so a machine slowly runs out of moves. */
#define CALLS_PER_BOOT 500U

static bool user_page_is_cached(void)
{
	struct tlb tlb = tlb_fill();

	for (size_t i = 0; i < tlb.count; i++) {
		if (tlb.entries[i].address < MMU_UPPER_HALF && tlb.entries[i].level == 3)
			return true;
	}
	return false;
}

static void run_random_calls(uint64_t stream)
{
	uint64_t calls = test_setting("KEEL_RANDOM_CALLS", 1500);
	struct choices choices = {.seed = test_setting("KEEL_RANDOM_SEED", 0) * 4 + stream};
	uint64_t deep_states = 0;
	struct tally tally = {0};

	for (uint64_t i = 0; i < calls; i++) {
		if (i % CALLS_PER_BOOT == 0) {
			boot();
			open_game();
		}

		struct request request = next_request(&choices);

		on_cpu((unsigned int)(choices.seed >> 32) % HOST_CPUS);
		tally.successes[request.number] += make_request(request).status == KEEL_OK;
		deep_states += i % 10 == 0 && user_page_is_cached();
	}
	for (size_t i = 0; i < COUNT_OF(tally.successes); i++) {
		if (tally.successes[i])
			printf("call %zu: %" PRIu64 " successes\n", i, tally.successes[i]);
	}
	printf("samples with a user page in the TLB: %" PRIu64 "\n", deep_states);
	(void)fflush(stdout);
	expect_fair_shares(&tally, calls);
	EXPECT(deep_states > calls / 200);
}

TEST(random_calls_keep_the_rules_0)
{
	run_random_calls(0);
}

TEST(random_calls_keep_the_rules_1)
{
	run_random_calls(1);
}

TEST(random_calls_keep_the_rules_2)
{
	run_random_calls(2);
}

TEST(random_calls_keep_the_rules_3)
{
	run_random_calls(3);
}
