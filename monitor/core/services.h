/* SPDX-License-Identifier: BSD-3-Clause */
/* All that the core knows of what is built on it. services/dispatch.c supplies these. */
#ifndef CORE_SERVICES_H
#define CORE_SERVICES_H

#include "monitor.h"

/* Any call that is not the core's, in any phase. */
struct reply services_call(uintptr_t number, uint64_t a, uint64_t b, uint64_t c, struct cpu *cpu);

/* KEEL_OK, or why no space may be made yet. */
enum keel_status services_admit_spaces(void);
/* Both come while no CPU can load or name the space. `parent` is NULL unless it is a fork. */
void services_space_created(const struct space *space, const struct space *parent);
void services_space_destroyed(struct space *space);

/* For an entry of a table that is FRAME_WATCHED, and locked. The old entry is not yet released. */
bool services_entry_is_pinned(const uint64_t *slot, uint32_t table);
void services_entry_changed(const uint64_t *slot, uint32_t table);
/* Puts a CPU whose level is above 0 back on its space's own root. */
void services_leave_level(struct cpu *cpu);

/* The status that names the rule which protects this offset in monitor.kernel.service_pages. */
enum keel_status services_protection(uint64_t offset);

#endif
