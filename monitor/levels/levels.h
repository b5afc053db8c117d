/* SPDX-License-Identifier: BSD-3-Clause */
/* Levels within a space (R11): what the rest of the monitor may use. See docs/levels.md. */
#ifndef LEVELS_LEVELS_H
#define LEVELS_LEVELS_H

#include <keel/levels.h>

#include "monitor.h"

/* monitor_init() comes first. */
void levels_init(const struct keel_authority *authority);
const uint8_t *levels_boot_nonce(void);

/* The calls. docs/abi.md has their arguments. */
struct reply levels_switch(struct cpu *cpu, uint64_t level, uint64_t how, uint64_t dropped);
struct reply levels_seal_page(struct cpu *cpu, uint64_t space, uint64_t address, uint64_t leaf);
struct reply levels_call(struct cpu *cpu, uint64_t step_and_space, uint64_t a, uint64_t b);

#endif
