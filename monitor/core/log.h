/* SPDX-License-Identifier: BSD-3-Clause */
#ifndef CORE_LOG_H
#define CORE_LOG_H

#include "monitor.h"

/* Logs a refusal, and returns the reply that reports it. */
struct reply refuse(struct cpu *cpu, enum keel_status status, uint64_t address, uint64_t old_value,
		    uint64_t new_value);

/* A direct write ends in the kernel's own fault handler, which reports it here. */
struct reply log_report_write(struct cpu *cpu, phys_t address, uint64_t pc);

struct reply log_read_counter(struct cpu *cpu, uint64_t counter);

#endif
