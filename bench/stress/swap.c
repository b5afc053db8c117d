// SPDX-License-Identifier: BSD-3-Clause
/*
 * swap ROUNDS [MIB]: sends small and huge pages to swap, and reads them back in two processes. It
 * asks the kernel to, and fails if that cannot be asked; or else crowds them out with MIB more.
 */
#include <sys/mman.h>

#include "memory.h"

#define SIZE (2 * BLOCK_SIZE)

static void page_out(char *memory, size_t size, size_t crowd_size)
{
	if (!crowd_size) {
		require(madvise(memory, size, MADV_PAGEOUT) == 0, "MADV_PAGEOUT");
		return;
	}

	char *crowd = map_aligned(crowd_size, BLOCK_SIZE, MADV_NOHUGEPAGE);

	write_pattern(crowd, crowd_size, 0);
	check_pattern(crowd, crowd_size, 0);
	require(munmap(crowd, crowd_size) == 0, "munmap");
}

int main(int argc, char **argv)
{
	size_t crowd_size = argc > 2 ? number_argument(argc, argv, 2) * MIB : 0;

	require(crowd_size || kernel_takes(MADV_PAGEOUT), "MADV_PAGEOUT");
	for (uint64_t round = number_argument(argc, argv, 1); round > 0; round--) {
		char *memory =
			map_aligned(SIZE, BLOCK_SIZE, round % 2 ? MADV_HUGEPAGE : MADV_NOHUGEPAGE);

		write_pattern(memory, SIZE, round);
		page_out(memory, SIZE, crowd_size);
		check_across_fork(memory, SIZE, round);

		/* Unmapping must cope with entries that name swap, too. */
		page_out(memory, SIZE / 8, crowd_size);
		require(munmap(memory, SIZE) == 0, "munmap");
	}
	return 0;
}
