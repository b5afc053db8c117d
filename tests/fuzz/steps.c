// SPDX-License-Identifier: BSD-3-Clause
/* An input that is a sequence. Its steps have one size, so that changing one leaves the others. */
#include <string.h>

#include "fuzz.h"

#define STEP_SIZE 16U

bool next_step(struct choices *choices, const uint8_t **bytes, size_t *size)
{
	if (*size < STEP_SIZE)
		return false;
	*choices = (struct choices){hash_of(*bytes, STEP_SIZE), *bytes, STEP_SIZE};
	*bytes += STEP_SIZE;
	*size -= STEP_SIZE;
	return true;
}

static void invent(struct choices *choices, uint8_t *step)
{
	const uint64_t words[STEP_SIZE / sizeof(uint64_t)] = {any_word(choices), any_word(choices)};

	memcpy(step, words, STEP_SIZE);
}

size_t LLVMFuzzerCustomMutator(uint8_t *bytes, size_t size, size_t room, unsigned int seed)
{
	struct choices *choices = &(struct choices){.seed = seed};
	size_t count = size / STEP_SIZE;
	uint8_t *end = bytes + count * STEP_SIZE;
	uint8_t *step = count ? bytes + choose(choices, count) * STEP_SIZE : end;
	uint64_t kind = count ? choose(choices, 16) : 0;

	if (kind < 9 && (count + 1) * STEP_SIZE <= room) {
		step = kind < 6 ? end : step;
		memmove(step + STEP_SIZE, step, (size_t)(end - step));
		if (kind < 8) /* else the step is now there twice */
			invent(choices, step);
		return (count + 1) * STEP_SIZE;
	}
	if (kind < 11 && count > 1) {
		memmove(step, step + STEP_SIZE, (size_t)(end - step) - STEP_SIZE);
		return (count - 1) * STEP_SIZE;
	}
	if (count)
		step[choose(choices, STEP_SIZE)] = (uint8_t)any_word(choices);
	return count * STEP_SIZE;
}
