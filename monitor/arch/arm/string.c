// SPDX-License-Identifier: BSD-3-Clause
/* What the libraries and the compiler expect. No access is unaligned: the MMU may be off. */
#include <stdint.h>
#include <string.h>

#define WORD sizeof(uint64_t)
#define CELL sizeof(uint32_t)
#define LONG_COPY 24

/* How much of two buffers can go by whole words. */
static size_t in_words(const void *a, const void *b, size_t size)
{
	return ((uintptr_t)a | (uintptr_t)b) % WORD ? 0 : size / WORD;
}

void *memmove(void *to, const void *from, size_t size)
{
	unsigned char *target = to;
	const unsigned char *source = from;
	/* Editing a device tree moves its whole tail, by 32-bit cells. */
	size_t cells = ((uintptr_t)to | (uintptr_t)from) % CELL ? 0 : size / CELL;

	if (target == source)
		return to;
	if (target < source) {
#pragma GCC unroll 8
		for (size_t i = 0; i < cells; i++)
			((uint32_t *)to)[i] = ((const uint32_t *)from)[i];
		for (size_t i = cells * CELL; i < size; i++)
			target[i] = source[i];
	} else {
		while (size-- > cells * CELL)
			target[size] = source[size];
#pragma GCC unroll 8
		while (cells--)
			((uint32_t *)to)[cells] = ((const uint32_t *)from)[cells];
	}
	return to;
}

void *memcpy(void *to, const void *from, size_t size)
{
	size_t words = in_words(to, from, size);
	uint64_t *target = to;
	const uint64_t *source = from;

	/* Many structures are aligned only to a cell. */
	if (!words && size > LONG_COPY)
		return memmove(to, from, size);
#pragma GCC unroll 4
	for (const uint64_t *end = source + words; source != end;)
		*target++ = *source++;
	for (size_t i = words * WORD; i < size; i++)
		((unsigned char *)to)[i] = ((const unsigned char *)from)[i];
	return to;
}

void *memset(void *to, int byte, size_t size)
{
	size_t words = in_words(to, to, size);

	for (size_t i = 0; i < words; i++)
		((uint64_t *)to)[i] = (unsigned char)byte * (UINT64_MAX / UINT8_MAX);
	for (size_t i = words * WORD; i < size; i++)
		((unsigned char *)to)[i] = (unsigned char)byte;
	return to;
}

int memcmp(const void *left, const void *right, size_t size)
{
	const unsigned char *a = left;
	const unsigned char *b = right;
	size_t words = in_words(a, b, size);
	size_t same = 0;

	while (same < words && ((const uint64_t *)left)[same] == ((const uint64_t *)right)[same])
		same++;
	for (size_t i = same * WORD; i < size; i++) {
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
	while (*left && *left == *right) {
		left++;
		right++;
	}
	return (unsigned char)*left - (unsigned char)*right;
}

char *strrchr(const char *text, int wanted)
{
	for (size_t i = strlen(text) + 1; i-- > 0;) {
		if (text[i] == (char)wanted)
			return (char *)&text[i];
	}
	return NULL;
}
