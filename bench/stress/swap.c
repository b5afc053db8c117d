// SPDX-License-Identifier: BSD-3-Clause
/* swap ROUNDS: sends small and huge pages to swap, and reads them back in two processes. */
#include <sys/mman.h>

#include "memory.h"

#define SIZE (2 * BLOCK_SIZE)

int main(int argc, char **argv)
{
	for (uint64_t round = number_argument(argc, argv, 1); round > 0; round--) {
		char *memory =
			map_aligned(SIZE, BLOCK_SIZE, round % 2 ? MADV_HUGEPAGE : MADV_NOHUGEPAGE);

		write_pattern(memory, SIZE, round);
		require(madvise(memory, SIZE, MADV_PAGEOUT) == 0, "MADV_PAGEOUT");
		check_across_fork(memory, SIZE, round);

		/* Unmapping must cope with entries that name swap, too. */
		require(madvise(memory, SIZE / 8, MADV_PAGEOUT) == 0, "MADV_PAGEOUT");
		require(munmap(memory, SIZE) == 0, "munmap");
	}
	return 0;
}
