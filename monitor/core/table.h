/* SPDX-License-Identifier: BSD-3-Clause */
#ifndef CORE_TABLE_H
#define CORE_TABLE_H

#include "monitor.h"

struct reply table_set_entry(struct cpu *cpu, phys_t slot, uint64_t descriptor);
struct reply table_set_entries(struct cpu *cpu, phys_t table, phys_t list, uint64_t count);
struct reply table_clear_entries(struct cpu *cpu, phys_t slot, uint64_t count);
struct reply table_flip_entries(struct cpu *cpu, phys_t slot, uint64_t count, uint64_t bits);

/* A table has at most one link, from a parent or from a space. */
MUST_USE enum keel_status table_link(phys_t table, uint32_t type);
void table_unlink(phys_t table);

#endif
