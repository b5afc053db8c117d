// SPDX-License-Identifier: BSD-3-Clause
/* Copies to and from the kernel's memory, on which every service rests. */
#include "copy.h"
#include "kernel.h"

static uint8_t bytes[PAGES(3)];

TEST(a_copy_is_of_at_most_two_pages)
{
	boot();
	EXPECT(copy_from_kernel(bytes, DATA + 1, PAGES(2)));
	EXPECT(!copy_from_kernel(bytes, DATA, PAGES(2) + 1));
	EXPECT(!copy_to_kernel(DATA, bytes, PAGES(2) + 1));
	EXPECT(!copy_to_kernel(DATA, bytes, -DATA));
}

TEST(a_copy_of_nothing_succeeds_and_touches_nothing)
{
	boot();
	EXPECT(copy_from_kernel(bytes, HOLE, 0));
	EXPECT(copy_to_kernel(HOLE, bytes, 0));
}
