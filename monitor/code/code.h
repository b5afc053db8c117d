/* SPDX-License-Identifier: BSD-3-Clause */
/* R4 after the lock: the text of kernel modules, and jump labels. */
#ifndef CODE_CODE_H
#define CODE_CODE_H

#include "monitor.h"
#include "signature.h"

#define CODE_LISTED_MAX 64

/* The manifest's word on kernel modules. */
struct code_authority {
	uint32_t has_key;
	uint32_t listed_count;
	struct public_key key;
	struct digest listed[CODE_LISTED_MAX];
};

/* Both must last. */
void code_init(const struct code_authority *authority, const uint8_t *kernel_sha256);
struct reply code_call(struct cpu *cpu, uint64_t step, uint64_t a, uint64_t b);

/* The architecture's: whether this mode allows all that starts in a word which has this next. */
bool arch_allows_code(uint32_t word, uint32_t next);
/* Returns once no CPU can fetch what these bytes held before. */
void arch_code_changed(struct range range);

#endif
