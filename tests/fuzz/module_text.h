/* SPDX-License-Identifier: BSD-3-Clause */
/* For the targets of kernel modules. */
#ifndef FUZZ_MODULE_TEXT_H
#define FUZZ_MODULE_TEXT_H

#include "../code/machine.h"
#include "fuzz.h"

#define TEXT_PAGES 4U /* from MODULE on */

#define code(step, a, b) call(KEEL_CALL_CODE, KEEL_CODE_##step, a, b)

/* The word that the kernel would execute at this address, or 0. */
static inline uint32_t executable_word(uint64_t address)
{
	uint64_t leaf = peek(kernel_slot(address, 3));

	return is_executable(address) ? word_in(leaf & MMU_OUTPUT, address % PAGES(1) / 4) : 0;
}

/* Fails the test if a forbidden instruction, or this word unless it is 0, can be executed. */
static inline void judge_text(uint32_t unadmitted)
{
	for (uint64_t page = MODULE; page < MODULE + PAGES(TEXT_PAGES); page += PAGES(1)) {
		if (!is_executable(page))
			continue;

		const uint32_t *words = host_memory(peek(kernel_slot(page, 3)) & MMU_OUTPUT);

		for (size_t i = 0, count = PAGES(1) / 4; i < count; i++) {
			uint32_t next =
				i + 1 < count ? words[i + 1] : executable_word(page + PAGES(1));

			if ((words[i] || next) && !arch_allows_code(words[i], next))
				test_fail("R4: the forbidden %#x can be executed", words[i]);
			if (unadmitted && words[i] == unadmitted)
				test_fail("R4: code that was not admitted can be executed");
		}
	}
}

#endif
