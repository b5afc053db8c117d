/* SPDX-License-Identifier: BSD-3-Clause */
/* The string functions as loops, which CBMC checks byte by byte. */
#ifndef PROOF_BYTES_H
#define PROOF_BYTES_H

#include "proof.h"

#define __builtin_memcpy copy_bytes
#define __builtin_memcmp bytes_differ
#define __builtin_strlen count_bytes

static inline void copy_bytes(void *to, const void *from, size_t size)
{
	for (size_t i = 0; i < size; i++)
		((char *)to)[i] = ((const char *)from)[i];
}

/* The monitor asks only whether they are equal. */
static inline int bytes_differ(const void *one, const void *other, size_t size)
{
	bool differ = false;

	for (size_t i = 0; i < size; i++)
		differ |= ((const char *)one)[i] != ((const char *)other)[i];
	return differ;
}

static inline size_t count_bytes(const char *text)
{
	size_t length = 0;

	while (text[length])
		length++;
	return length;
}

#endif
