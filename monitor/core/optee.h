/* SPDX-License-Identifier: BSD-3-Clause */
/* R7 for OP-TEE: the only memory that the kernel can name to it is one fixed region. */
#ifndef CORE_OPTEE_H
#define CORE_OPTEE_H

#include "monitor.h"

/* Asks OP-TEE for its static shared memory. Empty if it has none. */
struct range optee_find_shared(void);
/* After monitor_init(), and with the region mapped. Until then every message is refused. */
void optee_init(struct range shared);

/* Stands in for arch_call_firmware(), for any function that is allowed. */
void optee_relay(struct cpu *cpu, uintptr_t arguments[FIRMWARE_ARGUMENTS]);

#endif
