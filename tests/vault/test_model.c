// SPDX-License-Identifier: BSD-3-Clause
/* KEEL_VAULT_SEED and KEEL_VAULT_ROUNDS choose other and longer runs. */
#include <stdio.h>

#include "model.h"

#define STEPS 400U

TEST(vault_agrees_with_the_reference)
{
	uint64_t first = test_setting("KEEL_VAULT_SEED", 1);
	uint32_t wanted = REASON(KEEL_NOT_THE_MANAGER) | REASON(KEEL_NOT_HELD) |
			  REASON(KEEL_ABOVE_CEILING) | REASON(KEEL_NOT_DELEGABLE) |
			  REASON(KEEL_OTHER_APP) | REASON(KEEL_NOT_THE_GIVER) |
			  REASON(KEEL_TOO_DEEP) | REASON(KEEL_BAD_URI) | REASON(KEEL_NO_SUCH_GRANT);

	start_world();
	for (uint64_t round = 0; round < test_setting("KEEL_VAULT_ROUNDS", 50); round++) {
		struct choices choices = {.seed = first + round};

		fprintf(stderr, "\rseed %llu ", (unsigned long long)choices.seed);
		model_open();
		for (uint32_t step = 0; step < STEPS; step++)
			model_step(&choices);
		model_close();
	}
	/* A run that never met these would agree about nothing. */
	EXPECT_EQ(reasons_seen & wanted, wanted);
	EXPECT(deepest == KEEL_DEPTH_MAX && merged);
}
