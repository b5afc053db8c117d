// SPDX-License-Identifier: BSD-3-Clause
/* These tests load no kernel module. tests/code has a machine that can. */
#include "code.h"
#include "test.h"

bool arch_allows_code(uint32_t word, uint32_t next)
{
	test_fail("no code should be scanned here: %#x, %#x", word, next);
}

void arch_code_changed(struct range range)
{
	test_fail("no code should change here: %#x", (unsigned int)range.start);
}
