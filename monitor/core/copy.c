// SPDX-License-Identifier: BSD-3-Clause
#include "copy.h"

#include "frame.h"

#define COPY_MAX (2 * PAGE_SIZE)

static void release(phys_t start, phys_t end)
{
	for (phys_t frame = align_down(start, PAGE_SIZE); frame < end; frame += PAGE_SIZE)
		frame_put(frame_word(frame));
}

/* Counts as a mapping of each frame, so that none can become a table during the copy. */
static bool hold(phys_t start, uint64_t size)
{
	if (size > COPY_MAX || !frame_word(start))
		return false;
	for (phys_t frame = align_down(start, PAGE_SIZE); frame < start + size;
	     frame += PAGE_SIZE) {
		if (!frame_get(frame_word(frame))) {
			release(start, frame);
			return false;
		}
	}
	return true;
}

bool copy_from_kernel(void *to, phys_t from, uint64_t size)
{
	if (!size || !hold(from, size))
		return !size;
	__builtin_memcpy(to, arch_memory(from), (size_t)size);
	release(from, from + size);
	return true;
}

bool copy_to_kernel(phys_t to, const void *from, uint64_t size)
{
	if (!size || !hold(to, size))
		return !size;
	__builtin_memcpy(arch_memory(to), from, (size_t)size);
	release(to, to + size);
	return true;
}
