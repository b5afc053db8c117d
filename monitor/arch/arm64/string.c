// SPDX-License-Identifier: BSD-3-Clause
/* What libfdt and the compiler expect of a C library. Bytewise, since the MMU may be off. */
#include <string.h>

void *memmove(void *to, const void *from, size_t size)
{
	unsigned char *target = to;
	const unsigned char *source = from;

	if (target < source) {
		for (size_t i = 0; i < size; i++)
			target[i] = source[i];
	} else {
		while (size--)
			target[size] = source[size];
	}
	return to;
}

void *memcpy(void *to, const void *from, size_t size)
{
	return memmove(to, from, size);
}

void *memset(void *to, int byte, size_t size)
{
	while (size--)
		((unsigned char *)to)[size] = (unsigned char)byte;
	return to;
}

int memcmp(const void *left, const void *right, size_t size)
{
	const unsigned char *a = left;
	const unsigned char *b = right;

	for (size_t i = 0; i < size; i++) {
		if (a[i] != b[i])
			return a[i] - b[i];
	}
	return 0;
}

void *memchr(const void *bytes, int wanted, size_t size)
{
	for (const unsigned char *byte = bytes; size--; byte++) {
		if (*byte == (unsigned char)wanted)
			return (void *)byte;
	}
	return NULL;
}

size_t strnlen(const char *text, size_t limit)
{
	const char *end = memchr(text, 0, limit);

	return end ? (size_t)(end - text) : limit;
}

size_t strlen(const char *text)
{
	return strnlen(text, (size_t)-1 / 2);
}

int strcmp(const char *left, const char *right)
{
	return memcmp(left, right, strlen(right) + 1);
}

char *strrchr(const char *text, int wanted)
{
	for (size_t i = strlen(text) + 1; i-- > 0;) {
		if (text[i] == (char)wanted)
			return (char *)&text[i];
	}
	return NULL;
}
