// SPDX-License-Identifier: BSD-3-Clause
#include "hostile.h"

uint64_t spaces[SPACES];

void boot_with_spaces(void)
{
	boot();
	spaces[0] = start_daemon();
	for (size_t i = 1; i < SPACES; i++)
		spaces[i] = new_space(i % 2);
}

uint64_t any_question(struct choices *choices)
{
	uint64_t class = choose(choices, 5) | (choose(choices, 4) ? 0 : KEEL_POLICY_CLASS);

	return KEEL_QUESTION(choose(choices, 10), choose(choices, 40), choose(choices, 40), class,
			     choose(choices, 2) ? choose(choices, 40)
						: 0x5400 + choose(choices, 4));
}

static uint64_t any_argument(struct choices *choices)
{
	switch (choose(choices, 7)) {
	case 0:
		return any_question(choices);
	case 1:
		return BUFFER - PAGE_SIZE + choose(choices, 4 * PAGE_SIZE);
	case 2:
		return ONE_OF(spaces);
	case 3:
		return choose(choices, 4) << 16 | choose(choices, 40);
	case 4:
		return BIT(choose(choices, 64)) - choose(choices, 2);
	default:
		return choose(choices, 40);
	}
}

void any_call(unsigned int cpu, struct choices *choices)
{
	uint64_t number = KEEL_CALL_DECIDE + choose(choices, 8);
	uint64_t a = any_argument(choices);

	if (number > KEEL_CALL_MANAGE_POLICY) {
		call_on(cpu, KEEL_CALL_SWITCH_SPACE, ONE_OF(spaces), 0, 0);
		number = KEEL_CALL_DECIDE;
		a = any_question(choices);
	} else if (number == KEEL_CALL_MANAGE_POLICY) {
		a = choose(choices, 10);
	}
	call_on(cpu, number, a, any_argument(choices), any_argument(choices));
}

unsigned int expect_true_cache(void)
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
	return checked;
}
