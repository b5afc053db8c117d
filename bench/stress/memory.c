// SPDX-License-Identifier: BSD-3-Clause
#define _GNU_SOURCE
#include "memory.h"

#include <err.h>
#include <inttypes.h>
#include <spawn.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

void require(bool condition, const char *what)
{
	if (!condition)
		err(1, "%s", what);
}

unsigned long number_argument(int argc, char **argv, int index)
{
	if (index >= argc)
		errx(2, "argument %d is missing", index);
	return strtoul(argv[index], NULL, 10);
}

void set_oom_score(const char *adjustment)
{
	FILE *file = fopen("/proc/self/oom_score_adj", "w");

	require(file && fputs(adjustment, file) >= 0 && fclose(file) == 0, "oom_score_adj");
}

pid_t start_command(char **argv)
{
	pid_t child = 0;

	require(posix_spawnp(&child, argv[0], NULL, NULL, argv, environ) == 0, argv[0]);
	return child;
}

int shell_status(int status)
{
	return WIFEXITED(status) ? WEXITSTATUS(status) : 128 + WTERMSIG(status);
}

int await_status(pid_t child)
{
	int status = 0;

	require(child > 0 && waitpid(child, &status, 0) == child, "waitpid");
	return shell_status(status);
}

size_t read_size(const char *path, const char *key)
{
	FILE *file = fopen(path, "r");
	char line[256];
	bool found = false;
	size_t size = 0;

	while (file && fgets(line, sizeof(line), file)) {
		if (strncmp(line, key, strlen(key)) == 0) {
			size += strtoul(line + strlen(key), NULL, 10) * 1024;
			found = true;
		}
	}
	if (!found)
		errx(1, "%s has no %s", path, key);
	fclose(file);
	return size;
}

bool kernel_takes(int advice)
{
	return madvise(NULL, 0, advice) == 0;
}

char *map_aligned(size_t size, size_t alignment, int advice)
{
	char *start = mmap(NULL, size + alignment, PROT_READ | PROT_WRITE,
			   MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);

	require(start != MAP_FAILED, "mmap");

	size_t skipped = alignment - (uintptr_t)start % alignment;

	require(munmap(start, skipped) == 0, "munmap");
	require(madvise(start + skipped, size, advice) == 0, "madvise");
	if (skipped < alignment)
		require(munmap(start + skipped + size, alignment - skipped) == 0, "munmap");
	return start + skipped;
}

static uint64_t mark(size_t offset, uint64_t seed)
{
	return (seed << 40) + offset + 1;
}

void write_pattern(char *memory, size_t size, uint64_t seed)
{
	for (size_t offset = 0; offset < size; offset += PAGE_SIZE)
		*(volatile uint64_t *)(memory + offset) = mark(offset, seed);
}

void check_pattern(const char *memory, size_t size, uint64_t seed)
{
	for (size_t offset = 0; offset < size; offset += PAGE_SIZE) {
		uint64_t found = *(const volatile uint64_t *)(memory + offset);

		if (found != mark(offset, seed))
			errx(1, "%p holds %#" PRIx64 ", not %#" PRIx64, memory + offset, found,
			     mark(offset, seed));
	}
}

void check_across_fork(char *memory, size_t size, uint64_t seed)
{
	pid_t child = fork();

	if (child == 0) {
		check_pattern(memory, size, seed);
		write_pattern(memory, size, ~seed);
		check_pattern(memory, size, ~seed);
		_exit(0);
	}
	require(await_status(child) == 0, "a child failed");
	check_pattern(memory, size, seed);
}
