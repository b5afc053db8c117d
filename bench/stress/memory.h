/* SPDX-License-Identifier: BSD-3-Clause */
/* Memory with a known pattern in it, so that a page that is lost or misplaced shows. */
#ifndef STRESS_MEMORY_H
#define STRESS_MEMORY_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <sys/types.h>

#define PAGE_SIZE (1UL << 12)
#define MIB (1UL << 20)
#define BLOCK_SIZE (2 * MIB)
#define GIB (1UL << 30)

/* Ends the program unless `condition` holds. */
void require(bool condition, const char *what);

unsigned long number_argument(int argc, char **argv, int index);

void set_oom_score(const char *adjustment);

pid_t start_command(char **argv);

/* These give a wait status as a shell does. */
int shell_status(int status);
int await_status(pid_t child);

/* The sum of the values that follow `key` in a file such as /proc/meminfo, in bytes. */
size_t read_size(const char *path, const char *key);

bool kernel_takes(int advice);

/* Untouched private memory at a multiple of `alignment`, under madvise()'s `advice`. */
char *map_aligned(size_t size, size_t alignment, int advice);

void write_pattern(char *memory, size_t size, uint64_t seed);
void check_pattern(const char *memory, size_t size, uint64_t seed);

/* A child checks the pattern and overwrites it, which must leave the caller's as it was. */
void check_across_fork(char *memory, size_t size, uint64_t seed);

#endif
