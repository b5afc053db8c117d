/* SPDX-License-Identifier: BSD-3-Clause */
#ifndef CORE_LOCK_H
#define CORE_LOCK_H

#include "monitor.h"

/* Each stops the machine if a check fails: there is no lesser protection to fall back to. */
struct reply seal_registers(struct cpu *cpu, uint64_t text_address, uint64_t linear_offset);
struct reply lock_kernel(struct cpu *cpu);

#endif
