// SPDX-License-Identifier: BSD-3-Clause
/* Calls for levels, against the model of R11. */
#include "../../levels/model.h"
#include "audit.h"
#include "fuzz.h"

/* An input is short, so it starts once a CPU has risen and has seen a sealed page. */
void fuzz_set_up(void)
{
	struct choices choices = {.seed = 1};

	model_start();
	while (rises < 20 || !sightings)
		model_step(&choices);
	keep_ram();
}

void fuzz_one(const uint8_t *bytes, size_t size)
{
	bool audited = hash_of(bytes, size) % 8 == 0;
	struct choices choices;

	while (next_step(&choices, &bytes, &size))
		model_step(&choices);
	if (audited)
		EXPECT_EQ(audit_tables().disagreements, 0);
}
