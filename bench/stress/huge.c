// SPDX-License-Identifier: BSD-3-Clause
/* huge ROUNDS: faults huge pages in, splits them in each way, and has khugepaged remake them. */
#include <err.h>
#include <sys/mman.h>
#include <unistd.h>

#include "memory.h"

#define SIZE (4 * BLOCK_SIZE)
#define COLLAPSE_POLLS 6000
#define POLL_MICROSECONDS 20000

static void read_zero_pages(const volatile char *memory)
{
	for (size_t offset = 0; offset < SIZE; offset += BLOCK_SIZE)
		require(memory[offset] == 0, "fresh memory is not zero");
}

static void split_and_check(uint64_t seed)
{
	char *memory = map_aligned(SIZE, BLOCK_SIZE, MADV_HUGEPAGE);
	int splitter = kernel_takes(MADV_COLD) ? MADV_COLD : MADV_FREE;

	read_zero_pages(memory);
	require(madvise(memory, SIZE, MADV_DONTNEED) == 0, "MADV_DONTNEED");
	write_pattern(memory, SIZE, seed);
	require(mprotect(memory, SIZE, PROT_NONE) == 0, "mprotect");
	require(mprotect(memory, SIZE, PROT_READ | PROT_WRITE) == 0, "mprotect");

	/* The first splits only the mapping; the second splits the page itself. */
	require(mprotect(memory, PAGE_SIZE, PROT_READ) == 0, "mprotect");
	require(madvise(memory + BLOCK_SIZE, PAGE_SIZE, splitter) == 0, "madvise");
	require(mprotect(memory, PAGE_SIZE, PROT_READ | PROT_WRITE) == 0, "mprotect");
	if (splitter == MADV_FREE) /* which may drop that page */
		write_pattern(memory, BLOCK_SIZE + PAGE_SIZE, seed);
	check_across_fork(memory, SIZE, seed);
	require(munmap(memory, SIZE) == 0, "munmap");
}

/* Linux 4.9's khugepaged passes over new pages until a CPU lists them, as mlock makes it do. */
static void list_new_pages(void)
{
	char any = 0;

	require(mlock(&any, 1) == 0 && munlock(&any, 1) == 0, "mlock");
}

/* The pattern keeps changing meanwhile, so that a write which a collapse loses would show. */
static void collapse_and_check(uint64_t seed)
{
	char *memory = map_aligned(SIZE, BLOCK_SIZE, MADV_NOHUGEPAGE);

	write_pattern(memory, SIZE, seed);
	list_new_pages();
	require(madvise(memory, SIZE, MADV_HUGEPAGE) == 0, "MADV_HUGEPAGE");
	for (int polls = 0; read_size("/proc/self/smaps", "AnonHugePages:") < SIZE; polls++) {
		if (polls == COLLAPSE_POLLS)
			errx(1, "khugepaged did not collapse the pages");
		check_pattern(memory, SIZE, seed);
		write_pattern(memory, SIZE, ++seed);
		usleep(POLL_MICROSECONDS);
	}
	check_pattern(memory, SIZE, seed);
	require(munmap(memory, SIZE) == 0, "munmap");
}

int main(int argc, char **argv)
{
	for (uint64_t round = number_argument(argc, argv, 1); round > 0; round--) {
		split_and_check(round);
		collapse_and_check(round);
	}
	return 0;
}
