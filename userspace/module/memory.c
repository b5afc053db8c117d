// SPDX-License-Identifier: BSD-3-Clause
#include "memory.h"

#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

struct block {
	struct block *older;
	max_align_t content[];
};

static struct block *newest;

void *allocate_raw(size_t size)
{
	struct block *block = malloc(sizeof(*block) + size);

	if (!block) {
		fputs("error: out of memory\n", stderr);
		exit(EXIT_FAILURE);
	}
	block->older = newest;
	newest = block;
	return block->content;
}

void *allocate(size_t size)
{
	return memset(allocate_raw(size), 0, size);
}

char *copy_text(const char *text, size_t length)
{
	char *copy = memcpy(allocate_raw(length + 1), text, length);

	copy[length] = '\0';
	return copy;
}

char *format_text(const char *format, ...)
{
	char first_try[512];
	va_list arguments;

	va_start(arguments, format);
	size_t length = (size_t)vsnprintf(first_try, sizeof(first_try), format, arguments);
	va_end(arguments);
	if (length < sizeof(first_try))
		return copy_text(first_try, length);

	char *text = allocate_raw(length + 1);

	va_start(arguments, format);
	vsnprintf(text, length + 1, format, arguments);
	va_end(arguments);
	return text;
}

void release_memory(void)
{
	while (newest) {
		struct block *block = newest;

		newest = block->older;
		free(block);
	}
}
