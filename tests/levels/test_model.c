// SPDX-License-Identifier: BSD-3-Clause
/* For a longer run, set KEEL_LEVEL_RUNS. */
#include <stdio.h>

#include "audit.h"
#include "model.h"

TEST(random_calls_keep_r11)
{
	uint64_t runs = test_setting("KEEL_LEVEL_RUNS", 8);

	for (uint64_t number = 1; number <= runs; number++) {
		struct choices choices = {.seed = number};

		(void)fprintf(stderr, "seed %llu\n", (unsigned long long)number);
		model_start();
		for (int i = 1; i <= 3000; i++) {
			model_step(&choices);
			if (i % 500 == 0)
				EXPECT_EQ(audit_tables().disagreements, 0);
		}
	}
	EXPECT(rises > 50 * runs && sightings > 500 * runs);
}
