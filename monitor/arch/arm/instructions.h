/* SPDX-License-Identifier: BSD-3-Clause */
/* Finds instructions that the kernel may not have. `keel audit kernel` runs this same code. */
#ifndef ARM_INSTRUCTIONS_H
#define ARM_INSTRUCTIONS_H

#include <stddef.h>
#include <stdint.h>

enum instruction_class {
	INSTRUCTION_HARMLESS = 0,
	INSTRUCTION_VECTOR_BASE = 1 << 0,
	INSTRUCTION_MMU_CONTROL = 1 << 1,
	INSTRUCTION_FIRMWARE_CALL = 1 << 2,
	INSTRUCTION_SET_WAY = 1 << 3,
};

#define FORBIDDEN_AT_EL1                                                                 \
	(INSTRUCTION_VECTOR_BASE | INSTRUCTION_MMU_CONTROL | INSTRUCTION_FIRMWARE_CALL | \
	 INSTRUCTION_SET_WAY)

uint32_t scan_classify(uint32_t instruction);
/* All that starts in a word, given the word that follows it. */
uint32_t scan_classify_word(uint32_t word, uint32_t next);

/* The index of the first word in which a forbidden instruction starts, or else `count`. */
size_t scan_find(const uint32_t *text, size_t count, uint32_t forbidden);

#endif
