// SPDX-License-Identifier: BSD-3-Clause
/* What modules and jump labels need of the machine. */
#include "arm.h"
#include "scan.h"

bool arch_allows_code(uint32_t word, uint32_t next)
{
	return !(scan_classify_word(word, next) & mode_forbidden);
}

void arch_code_changed(struct range range)
{
	clean_to_memory(range);
}
