/* SPDX-License-Identifier: BSD-3-Clause */
/* Files, failures and seeded numbers, for the programs in this folder. */
#ifndef POLICY_SUPPORT_H
#define POLICY_SUPPORT_H

#include <err.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>

#define REQUIRE(condition) \
	((condition) ? (void)0 : errx(1, "%s:%d: failed: %s", __FILE__, __LINE__, #condition))

struct file {
	char *bytes;
	size_t size;
};

static inline struct file read_whole(const char *path)
{
	FILE *stream = fopen(path, "rb");
	struct file file;

	REQUIRE(stream && fseek(stream, 0, SEEK_END) == 0);
	file.size = (size_t)ftell(stream);
	file.bytes = malloc(file.size);
	rewind(stream);
	REQUIRE(file.bytes && fread(file.bytes, file.size, 1, stream) == 1 && fclose(stream) == 0);
	return file;
}

/* The same on every host, after srand48(). */
static inline uint32_t below(size_t limit)
{
	return limit ? (uint32_t)((size_t)lrand48() % limit) : 0;
}

static inline int chance(uint32_t percent)
{
	return below(100) < percent;
}

#endif
