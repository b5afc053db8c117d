/* SPDX-License-Identifier: BSD-3-Clause */
/* Identity maps, built once at boot: the monitor's own, and stage 2. */
#ifndef ARM_MAP_H
#define ARM_MAP_H

#include "descriptor.h"
#include "monitor.h"

#define STAGE2_BITS 40

/* Fills own_controls: the monitor's code and data, the console, and all RAM that Linux owns. */
void map_monitor(const struct memory_map *memory, struct range shared_with_optee);

/* Maps all but the monitor and what is denied, and returns the root. */
phys_t map_stage2(const struct memory_map *memory);
void log_stage2_fault(struct cpu *cpu, phys_t address);

#endif
