/* SPDX-License-Identifier: BSD-3-Clause */
/* Finds instructions that the kernel may not have. `keel audit kernel` runs this same code. */
#ifndef ARM64_SCAN_H
#define ARM64_SCAN_H

#include <stddef.h>
#include <stdint.h>

enum instruction_class {
	INSTRUCTION_HARMLESS = 0,
	INSTRUCTION_VECTOR_BASE = 1 << 0,
	INSTRUCTION_MMU_CONTROL = 1 << 1,
	INSTRUCTION_FIRMWARE_CALL = 1 << 2,
	INSTRUCTION_SET_WAY = 1 << 3,
};

/* EL2 traps all the others. */
#define FORBIDDEN_AT_EL2 INSTRUCTION_VECTOR_BASE
#define FORBIDDEN_AT_EL1                                                                 \
	(INSTRUCTION_VECTOR_BASE | INSTRUCTION_MMU_CONTROL | INSTRUCTION_FIRMWARE_CALL | \
	 INSTRUCTION_SET_WAY)

uint32_t scan_classify(uint32_t instruction);

/* The index of the first instruction in a forbidden class, or `count` if there is none. */
size_t scan_find(const uint32_t *text, size_t count, uint32_t forbidden);

#endif
