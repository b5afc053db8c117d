/* SPDX-License-Identifier: BSD-3-Clause */
/* The core's test machine with levels, two processes, and a kernel's way of using them. */
#ifndef TESTS_LEVELS_MACHINE_H
#define TESTS_LEVELS_MACHINE_H

#include <keel/levels.h>

#include "kernel.h"

#define TICKS_PER_MS 1000
#define PROCESSES 2
#define SEALABLE LOW_BLOCK /* data that nothing maps, for sealed pages */
#define SEALABLE_FRAMES 48
#define ORDINARY HIGH_BLOCK

enum {
	CLERK = 1,
	AUDITOR, /* incomparable with the clerk */
	OWNER,
	LEVELS_USED,
};

/* The zones lie under two tables at level 1, and three at level 2; one crosses between two. */
#define GIB UINT64_C(0x40000000)
#define CLERK_ZONE (3 * BLOCK)
#define AUDITOR_ZONE (GIB - BLOCK)
#define OWNER_ZONE (512 * GIB + BLOCK)

struct subject {
	uint64_t space;
	phys_t root;
	phys_t upper[6]; /* the root, and the tables below it down to level 2 */
	phys_t record;
};

extern struct subject subjects[PROCESSES];
extern const struct keel_layout good_layout;
extern const struct keel_levels *published;
extern uint64_t authority_space; /* the one that is in the manifest's domain */

/* CPU n runs subject n % PROCESSES. Neither has levels yet. */
void boot_with(enum keel_authority_kind authority);

struct reply on(unsigned int cpu, uintptr_t number, uint64_t a, uint64_t b, uint64_t c);
#define step(cpu, name, space, a, b) \
	on(cpu, KEEL_CALL_LEVELS, KEEL_LEVEL_STEP(KEEL_LEVELS_##name, space), a, b)

/* A frame of the pool that has not been used, as that kind. */
phys_t take_frame(uint64_t kind);
phys_t buffer_with(unsigned int cpu, const void *bytes, size_t size);

/* These lend whatever tables the monitor asks for. */
struct reply begin(unsigned int cpu, const struct keel_layout *layout);
struct reply seal_page(unsigned int cpu, uint64_t space, uint64_t address, uint64_t leaf);
struct reply enter(unsigned int cpu, uint64_t level, uint64_t how, uint64_t dropped);
/* Closes the realm, and takes back every frame. Returns how many of the pool's there were. */
unsigned int dismantle(unsigned int cpu, uint64_t space);

/* A challenge, as the authority would answer it. */
struct keel_ticket ticket_for(unsigned int cpu, uint64_t space, uint32_t level, uint32_t lease_ms);
void sign(struct keel_ticket *ticket, uint8_t key);
#define RIGHT_KEY 1
struct reply redeem(unsigned int cpu, uint64_t space, const struct keel_ticket *ticket);

/* As the hardware would. 0 if there is no leaf. */
uint64_t translate(phys_t root, uint64_t address);

#endif
