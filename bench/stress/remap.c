// SPDX-License-Identifier: BSD-3-Clause
/* remap MOVES: moves ranges so aligned that the kernel can relink their tables, at each level. */
#define _GNU_SOURCE
#include <stdio.h>
#include <sys/mman.h>

#include "memory.h"

#define FILLED (2 * BLOCK_SIZE)

static unsigned long moved;

static void move_about(size_t size, size_t alignment, int advice, unsigned long moves)
{
	char *memory = map_aligned(size, alignment, advice);

	write_pattern(memory, FILLED, size);
	while (moves--) {
		char *target = map_aligned(size, alignment, advice);

		memory = mremap(memory, size, size, MREMAP_MAYMOVE | MREMAP_FIXED, target);
		require(memory == target, "mremap");
		check_pattern(memory, FILLED, size);
		moved += FILLED / PAGE_SIZE;
	}
	require(munmap(memory, size) == 0, "munmap");
}

int main(int argc, char **argv)
{
	unsigned long moves = number_argument(argc, argv, 1);

	move_about(FILLED, BLOCK_SIZE, MADV_NOHUGEPAGE, moves);
	move_about(FILLED, BLOCK_SIZE, MADV_HUGEPAGE, moves);
	if (sizeof(void *) > 4)
		move_about(GIB, GIB, MADV_NOHUGEPAGE, moves);
	printf("pages %lu\n", moved);
	return 0;
}
