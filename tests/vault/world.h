/* SPDX-License-Identifier: BSD-3-Clause */
/* The vault's own sources, under a stand-in for the core and for the policy. */
#ifndef TESTS_WORLD_H
#define TESTS_WORLD_H

#include <keel/store.h>

#include "test.h"
#include "vault.h"

#define PROCESSES 8U
#define DOMAINS 8U
#define MANAGER_DOMAIN 1U
#define LABEL 7U
#define VAULT_BASE UINT64_C(0x40000000)
#define VAULT_SIZE (8U << 20)

struct world {
	uint64_t now;
	uint32_t generation;
	uint32_t ceilings[DOMAINS];
	uint32_t domains[PROCESSES]; /* by ASID; 0 is the empty space */
	uint64_t ceilings_asked;
	uint64_t refusals;
	const void *unreadable; /* a copy that starts here takes place, but is said to fail */
	bool has_more_ram;	/* blocks beyond VAULT_SIZE can be given, though not used */
};

extern struct world world;

/* Domains 2 and 3 are one app, and so on. */
uint32_t app_of(uint32_t domain);

/* Process N starts in domain N, and every ceiling is open. */
void start_world(void);
/* As exit or setcon does. */
void replace_process(uint32_t process, uint32_t domain);

/* Each thread is a CPU. */
struct reply step_as(uint32_t process, enum keel_vault_step step, uint64_t a, uint64_t b);
struct reply send_as(uint32_t process, uint64_t store, uint64_t hold);
struct reply request_as(uint32_t process, enum keel_vault_step step,
			struct keel_vault_request request, const char *uri);
uint64_t party_of(uint32_t process);
uint16_t open_store(uint32_t process, uint32_t size);
const struct keel_cell *cells_of(uint32_t store);
uint16_t hold_of(uint64_t grant);
uint32_t rights_in(uint32_t store, uint32_t hold, const char *uri);
/* Returns the number of calls. */
uint32_t sweep_all(uint32_t store);

void audit_store(uint32_t store);

uint32_t random_below(uint64_t *state, uint32_t limit);

#endif
