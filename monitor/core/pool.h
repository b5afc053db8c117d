/* SPDX-License-Identifier: BSD-3-Clause */
#ifndef CORE_POOL_H
#define CORE_POOL_H

#include "monitor.h"

/* Before the lock: names frames in which the kernel is building its own tables. */
struct reply pool_declare(struct cpu *cpu, phys_t first, uint64_t count);

struct reply pool_grow(struct cpu *cpu, phys_t first, uint64_t count);
struct reply pool_shrink(struct cpu *cpu, phys_t first, uint64_t count);
struct reply pool_split_block(struct cpu *cpu, phys_t frame);
struct reply pool_retype(struct cpu *cpu, phys_t frame, uint64_t kind);

/* Makes a block of unmapped data read-only for good. The caller logs a refusal. */
MUST_USE enum keel_status pool_give_to_vault(struct cpu *cpu, phys_t block);

bool pool_table_is_empty(phys_t table);

#endif
