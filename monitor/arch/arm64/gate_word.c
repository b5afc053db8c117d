// SPDX-License-Identifier: BSD-3-Clause
/* Fits the gate's template to this kernel. */
#include "arm.h"

#define VECTOR_SIZE 0x80U

/* The template has two placeholders, each an instruction that points at itself. */
#define BRANCH 0x14000000U /* to the kernel's own vector of the same number */
#define ADRP 0x90000000U   /* of the records page */
#define ADRP_REGISTER 0x1fU

uint32_t gate_word(size_t index)
{
	uint32_t word = gate_template[index];
	uint32_t offset = (uint32_t)(index * sizeof(word));

	if (word == BRANCH) {
		uint32_t target = manifest.kernel.vectors + offset / VECTOR_SIZE * VECTOR_SIZE;

		return word | (uint32_t)FIELD(target - (manifest.kernel.gate + offset), 2, 26);
	}
	if ((word & ~ADRP_REGISTER) == ADRP) {
		uint32_t pages = (manifest.kernel.shared - manifest.kernel.gate) >> PAGE_SHIFT;

		return word | (pages & 3) << 29 | pages >> 2 << 5;
	}
	return word;
}
