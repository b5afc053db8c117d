// SPDX-License-Identifier: BSD-3-Clause
/* For programs that have the whole monitor, and list no kernel module. */
#include "code.h"
#include "test.h"

bool arch_allows_code(uint32_t word, uint32_t next)
{
	test_fail("R4: %#x and %#x have been admitted", word, next);
}

void arch_code_changed(struct range range)
{
	test_fail("R4: %d bytes of code have changed", (int)(range.end - range.start));
}
