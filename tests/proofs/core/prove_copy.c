// SPDX-License-Identifier: BSD-3-Clause
/* The services reach the kernel's buffers only through these two functions. */
#include "rules.h"

static uint8_t own_buffer, kernel_buffer;
static phys_t viewed;
static bool copied;

static void *view(phys_t address)
{
	viewed = address;
	return &kernel_buffer;
}

static void copy(const void *to, const void *from, size_t size)
{
	phys_t witness = followed[WITNESS];

	PROVE((to == &own_buffer && from == &kernel_buffer) ||
		      (to == &kernel_buffer && from == &own_buffer),
	      "the copy is between the two buffers");
	PROVE(size <= 2 * PAGE_SIZE && viewed + size > viewed, "the size is within its limit");
	if (witness >= frame_of(viewed) && witness < viewed + size) {
		PROVE(now.words[WITNESS] < FRAME_TYPED &&
			      now.words[WITNESS] == initial.words[WITNESS] + 1,
		      "R1 and R2: each frame of the buffer is data, and is held meanwhile");
	}
	copied = true;
}

#define arch_memory view
#define __builtin_memcpy copy
#include "copy.c"

void prove_copy(void)
{
	phys_t address = ANY(phys_t);
	uint64_t size = ANY(uint64_t);

	model_start(address);
	ASSUME(monitor.frame_count <= 16);
	ASSUME(is_well_formed(followed[WITNESS], now.words[WITNESS]));
	model_note_initial();

	bool done = ANY_BOOL() ? copy_from_kernel(&own_buffer, address, size)
			       : copy_to_kernel(address, &own_buffer, size);

	PROVE(done == (copied || !size) && (!copied || viewed == address), "the answer is true");
	PROVE(now.words[WITNESS] == initial.words[WITNESS], "every hold is released");
	REACHABLE(copied && size == 2 * PAGE_SIZE && address % PAGE_SIZE,
		  "three frames are copied");
	REACHABLE(!done && size == 2, "a buffer is refused");
}
