// SPDX-License-Identifier: BSD-3-Clause
/* The device tree, through libfdt and the monitor's whole boot. */
#include <string.h>

#include "../boot/board.h"
#include "fixture.h"

static struct file trees[2];

void fuzz_set_up(void)
{
	trees[0] = read_fixture("rich.dtb");
	trees[1] = read_fixture("plain.dtb");
	for (size_t i = 0; i < COUNT_OF(trees); i++)
		offer_seed(trees[i].bytes, trees[i].size);
}

void fuzz_one(const uint8_t *bytes, size_t size)
{
	try_boot(&sound_image, bytes, size);
}

/* Moving bytes spoils every offset after them, so most changes leave the rest in place. */
size_t LLVMFuzzerCustomMutator(uint8_t *bytes, size_t size, size_t room, unsigned int seed)
{
	struct choices *choices = &(struct choices){.seed = seed};
	size_t width = 4U << choose(choices, 3);

	if (ONE_IN(4)) {
		struct file sound = ONE_OF(trees);

		size = sound.size < room ? sound.size : room;
		memcpy(bytes, sound.bytes, size);
	}
	if (size < width || ONE_IN(4))
		return LLVMFuzzerMutate(bytes, size, room);
	LLVMFuzzerMutate(bytes + align_down(choose(choices, size - width + 1), 4), width, width);
	return size;
}
