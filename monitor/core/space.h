/* SPDX-License-Identifier: BSD-3-Clause */
/*
 * A space is a registered user root. Its place in the array is its ASID, of which the MMU may
 * take only the low bits.
 */
#ifndef CORE_SPACE_H
#define CORE_SPACE_H

#include "monitor.h"

#define SPACE_ASID 0xffffU  /* of an id; the rest is the generation */
#define SPACES_MAX 0xffffU  /* the last ASID is the monitor's own */
#define SPACE_USERS 0x00ffU /* of a state: the holds, one for each CPU that has it loaded */
#define SPACE_RESERVED 0x2000U
#define SPACE_CHANGING 0x4000U
#define SPACE_LIVE 0x8000U
#define SPACE_GENERATION 0x10000U

struct space {
	uint32_t state;
	uint32_t asid;
	phys_t root;
	uint64_t party; /* its name in the vault, or 0 if it has none yet */
	uint32_t realm; /* the number of the frame that describes its levels, or 0 */
	uint32_t realm_lock;
};

/* Makes the empty space, with every CPU in it. */
void spaces_init(void);

/* Keeps a live space from being destroyed until its release. NULL if there is no such space. */
struct space *space_hold(uint64_t id);
void space_release(struct space *space);

static inline uint32_t space_id(const struct space *space)
{
	return (LOAD(&space->state) & ~SPACE_ASID) | space->asid;
}

struct reply space_create(struct cpu *cpu, phys_t root, bool forked);
struct reply space_destroy(struct cpu *cpu, uint64_t id);
struct reply space_switch(struct cpu *cpu, uint64_t id);

#endif
