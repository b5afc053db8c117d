/* SPDX-License-Identifier: BSD-3-Clause */
#ifndef CORE_FIRMWARE_H
#define CORE_FIRMWARE_H

#include "monitor.h"

#define PSCI_SYSTEM_OFF 0x84000008U

/* Relays an SMCCC call if it is allowed. Results replace the first four arguments. */
void firmware_call(struct cpu *cpu, uintptr_t arguments[FIRMWARE_ARGUMENTS]);

/* Called on each CPU as it starts or resumes, before it enters the kernel. */
void firmware_cpu_started(struct cpu *cpu);

#endif
