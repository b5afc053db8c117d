// SPDX-License-Identifier: BSD-3-Clause
/* The heaps, built with -ftrellis-malloc and -ftrellis-heap=64M. */
#include "probe.h"

#include <errno.h>
#include <malloc.h>
#include <pthread.h>
#include <stdint.h>

#define MIB ((size_t)1 << 20)
#define BLOCKS 400

LEFT static void at_left(void (*callback)(void))
{
	callback();
}

static void *high[5], *low[3];

static void allocate_everywhere(void)
{
	high[0] = trellis_malloc(10);
	high[1] = trellis_malloc_at(1, 100000);
	high[2] = calloc(3, 5);
	high[3] = strdup("secret");
	high[4] = aligned_alloc(4096, 5000);
	EXPECT((uintptr_t)high[4] % 4096 == 0 && malloc_usable_size(high[4]) >= 5000);
	for (int i = 0; i < 5; i++)
		EXPECT(is_mapped(high[i]));
	EXPECT(!trellis_malloc_at(3, 1) && errno == EACCES);
	low[0] = trellis_declassify(0, high[3], sizeof("secret"));
	low[1] = realloc(low[1], 5000);
	low[2] = fmemopen(NULL, 100, "w+");
	fputs("a line that is longer than its first buffer\n", low[2]);
	rewind(low[2]);

	/* The C library grows a block of this level. */
	size_t size = 1;
	char *line = malloc(size);

	EXPECT(getline(&line, &size, low[2]) == 44);
	high[3] = line;
}

static void levels(void)
{
	low[1] = malloc(1);
	at_left(allocate_everywhere);
	for (int i = 0; i < 5; i++)
		EXPECT(high[i] && !is_mapped(high[i]));
	EXPECT(strcmp(low[0], "secret") == 0 && is_mapped(low[1]) && fclose(low[2]) == 0);
	free(low[0]);
	free(low[1]);
}

static void churn(void)
{
	unsigned char *blocks[BLOCKS] = {0};
	size_t sizes[BLOCKS] = {0};
	unsigned seed = 1;

	for (int step = 0; step < 8000 + BLOCKS; step++) {
		int i = step < 8000 ? rand_r(&seed) % BLOCKS : step - 8000;
		size_t size = 1 + rand_r(&seed) % ((size_t)2 << rand_r(&seed) % 17);

		for (size_t at = 0; at < sizes[i]; at += 13 + at / 8)
			EXPECT(blocks[i][at] == (unsigned char)i);
		if (step >= 8000 || rand_r(&seed) % 2) {
			trellis_free(blocks[i]);
			blocks[i] = NULL;
			sizes[i] = 0;
			continue;
		}
		blocks[i] = trellis_realloc(blocks[i], size);
		EXPECT(blocks[i] && (uintptr_t)blocks[i] % 16 == 0);
		if (size > sizes[i])
			memset(blocks[i] + sizes[i], i, size - sizes[i]);
		sizes[i] = size;
	}
}

static void expect_all_free(void)
{
	void *all = trellis_malloc(64 * MIB - 0x10000);

	EXPECT(all && !trellis_malloc(1) && errno == ENOMEM && !trellis_malloc(SIZE_MAX));
	trellis_free(all);
}

static void fill_with_small_blocks(void)
{
	static void *blocks[20000];

	for (int round = 0; round < 2; round++) {
		for (int i = 0; i < 20000; i += 1 + round)
			blocks[i] = memcpy(trellis_malloc(48), &i, sizeof(i));
		for (int i = 0; i < 20000; i += 2 - round) {
			EXPECT(memcmp(blocks[i], &i, sizeof(i)) == 0);
			trellis_free(blocks[i]);
		}
	}
}

static void random_use(void)
{
	churn();
	expect_all_free();
	at_left(churn);
	at_left(fill_with_small_blocks);
	at_left(expect_all_free);
}

static void *churn_on_the_left(void *unused)
{
	at_left(churn);
	return unused;
}

static void threads(void)
{
	pthread_t other;

	pthread_create(&other, NULL, churn_on_the_left, NULL);
	at_left(churn);
	pthread_join(other, NULL);
	at_left(expect_all_free);
}

/* With records among the blocks, this would destroy them. */
static void scribble(void)
{
	char *first = trellis_malloc(32), *second = trellis_malloc(32);

	trellis_free(second);
	memset(first - 4096, 0xff, 8192);
	EXPECT(trellis_malloc(32) == second);
	trellis_free(first);
	trellis_free(second);
	expect_all_free();
}

static void overrun(void)
{
	at_left(scribble);
}

static void free_twice(void)
{
	void *block = trellis_malloc(32);

	trellis_free(block);
	trellis_free(block);
}

static void double_free(void)
{
	at_left(free_twice);
}

static void free_from_below(void)
{
	low[1] = NULL;
	at_left(allocate_everywhere);
	trellis_free(high[0]);
}

int main(int count, char **words)
{
	static const struct test_case cases[] = {
		{"levels", levels},
		{"random", random_use},
		{"threads", threads},
		{"overrun", overrun},
		{"double-free", double_free},
		{"free-from-below", free_from_below},
		{0},
	};

	return run_cases(cases, count, words);
}
