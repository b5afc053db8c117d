// SPDX-License-Identifier: BSD-3-Clause
/*
 * ballast blocks|pieces MIB COPIES COMMAND...: runs copies of the command with only about that much
 * memory free, in whole blocks or in smaller pieces, and prints the status of each. What it holds
 * meanwhile must come through unchanged.
 */
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>

#include "memory.h"

#define PIECE (BLOCK_SIZE / 8)
#define MAX_COPIES 16

static char *hold(size_t size, int advice)
{
	char *memory = map_aligned(size, BLOCK_SIZE, advice);

	require(madvise(memory, size, MADV_DONTFORK) == 0 && mlock(memory, size) == 0, "mlock");
	return memory;
}

int main(int argc, char **argv)
{
	size_t left = number_argument(argc, argv, 2) * MIB;
	size_t copies = number_argument(argc, argv, 3);
	size_t sieve_size = strcmp(argv[1], "pieces") == 0 ? 2 * left : 0;
	size_t available = read_size("/proc/meminfo", "MemAvailable:");
	pid_t children[MAX_COPIES];
	int statuses[MAX_COPIES];

	require(argc > 4 && copies <= MAX_COPIES, "no command, or too many copies");
	require(available > 2 * left + BLOCK_SIZE, "too little memory");
	set_oom_score("-1000");

	size_t bulk_size = (available - left - sieve_size / 2) / BLOCK_SIZE * BLOCK_SIZE;
	char *bulk = hold(bulk_size, MADV_HUGEPAGE);
	char *sieve = sieve_size ? hold(sieve_size, MADV_NOHUGEPAGE) : NULL;

	write_pattern(bulk, bulk_size, 0);
	for (size_t offset = 0; offset < sieve_size; offset += 2 * PIECE) {
		write_pattern(sieve + offset, PIECE, offset);
		require(munmap(sieve + offset + PIECE, PIECE) == 0, "munmap");
	}

	/* Nothing is allocated while they run, so that only they can run out of memory. */
	for (size_t i = 0; i < copies; i++)
		children[i] = start_command(&argv[4]);
	for (size_t i = 0; i < copies; i++)
		statuses[i] = await_status(children[i]);

	check_pattern(bulk, bulk_size, 0);
	require(munmap(bulk, bulk_size) == 0, "munmap");
	for (size_t offset = 0; offset < sieve_size; offset += 2 * PIECE)
		check_pattern(sieve + offset, PIECE, offset);
	for (size_t i = 0; i < copies; i++)
		printf("%d\n", statuses[i]);
	return 0;
}
