// SPDX-License-Identifier: BSD-3-Clause
/*
 * What the program's own calls become under -ftrellis-malloc. Those within libraries stay as they
 * are, since lower code goes on using a stream's buffer, a locale or an exception.
 */
#include "heap.h"

#include <errno.h>
#include <malloc.h>
#include <stdlib.h>
#include <string.h>

void *__trellis_malloc(size_t size)
{
	return __trellis_thread.level ? trellis_malloc(size) : malloc(size);
}

void *__trellis_realloc(void *block, size_t size)
{
	return block ? trellis_realloc(block, size) : __trellis_malloc(size);
}

void *__trellis_reallocarray(void *block, size_t count, size_t size)
{
	if (!__builtin_mul_overflow(count, size, &size))
		return __trellis_realloc(block, size);
	errno = ENOMEM;
	return NULL;
}

void *__trellis_calloc(size_t count, size_t size)
{
	if (!__trellis_thread.level)
		return calloc(count, size);

	void *block = __trellis_reallocarray(NULL, count, size);

	return block ? memset(block, 0, count * size) : NULL;
}

char *__trellis_strndup(const char *text, size_t limit)
{
	size_t length = strnlen(text, limit);
	char *copy = __trellis_malloc(length + 1);

	if (copy)
		*(char *)mempcpy(copy, text, length) = '\0';
	return copy;
}

char *__trellis_strdup(const char *text)
{
	return __trellis_strndup(text, SIZE_MAX);
}

int __trellis_posix_memalign(void **result, size_t alignment, size_t size)
{
	if (!__trellis_thread.level)
		return posix_memalign(result, alignment, size);
	if (alignment < sizeof(void *) || alignment & (alignment - 1))
		return EINVAL;
	if (alignment > SPAN_SIZE)
		return ENOMEM;

	/* A block whose size is a power of two is aligned to it, and a large one to a span. */
	while (alignment < size && alignment < SPAN_SIZE)
		alignment *= 2;

	void *block = trellis_malloc(size > alignment ? size : alignment);

	if (!block)
		return ENOMEM;
	*result = block;
	return 0;
}

void *__trellis_aligned_alloc(size_t alignment, size_t size)
{
	void *block = NULL;
	int error = __trellis_posix_memalign(
		&block, alignment < sizeof(void *) ? sizeof(void *) : alignment, size);

	if (error)
		errno = error;
	return block;
}

size_t __trellis_malloc_usable_size(void *block)
{
	size_t size = __trellis_block_size(block);

	return size ? size : malloc_usable_size(block);
}

/* The link step makes this every library's realloc, as it makes trellis_free their free. */
void *__trellis_library_realloc(void *block, size_t size)
{
	return block ? trellis_realloc(block, size) : malloc(size);
}
