// SPDX-License-Identifier: BSD-3-Clause
/* Fits the gate's template to this kernel. */
#include "arm.h"

#define VECTORS 8U
#define PC_AHEAD 8U

/* The template's placeholders are branches whose offset is the number of the kernel's vector. */
uint32_t gate_word(size_t index)
{
	uint32_t vector = gate_template[index] - GATE_TO_KERNEL;

	if (vector >= VECTORS)
		return gate_template[index];

	uint32_t from = manifest.kernel.gate + (uint32_t)index * sizeof(uint32_t) + PC_AHEAD;
	uint32_t to = manifest.kernel.vectors + vector * sizeof(uint32_t);

	return GATE_TO_KERNEL | (uint32_t)FIELD(to - from, 2, 24);
}
