/* SPDX-License-Identifier: BSD-3-Clause */
/* The capability vault (R10): what the rest of the monitor may use of it. */
#ifndef VAULT_VAULT_H
#define VAULT_VAULT_H

#include "space.h"

/* The calls. docs/abi.md has their arguments. */
struct reply vault_send(struct cpu *cpu, uint64_t number, uint64_t index);
struct reply vault_call(struct cpu *cpu, uint64_t step, uint64_t a, uint64_t b);

/* After a space's domain has changed, and when it dies. No later party has the same number. */
static inline void vault_forget(struct space *space)
{
	STORE_RELEASE(&space->party, 0);
}

#endif
