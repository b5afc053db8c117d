/* SPDX-License-Identifier: BSD-3-Clause */
/* Parties, and what they do with grants. The store is locked, and the request is a copy. */
#ifndef VAULT_GRANTS_H
#define VAULT_GRANTS_H

#include "cells.h"

/* party.c. A party is a space between two changes of domain. Its low 16 bits are the ASID. */
struct reply party_join(struct cpu *cpu);
/* 0 if the party has ended. */
uint32_t party_domain(uint64_t party);
/* Whether the running party may make new rights in this store. */
bool party_manages(const struct cpu *cpu, const struct keel_cell *store, uint32_t flags);
uint64_t next_serial(void);

/* parents.c */
struct share {
	uint32_t rights;
	uint16_t parent; /* 0 for the context manager */
};

struct shares {
	uint32_t count;
	struct share at[KEEL_PARENTS_MAX];
};

/* Finds the giver's grants that yield `wanted`, or with KEEL_AT_MOST what they can of it. */
enum keel_status choose_parents(const struct keel_cell *store,
				const struct keel_vault_request *request, uint32_t wanted,
				bool same_app, struct shares *shares);

/* give.c and narrow.c */
struct reply grant_give(const struct cpu *cpu, struct keel_cell *store,
			struct keel_vault_request *request);
struct reply grant_narrow(const struct cpu *cpu, struct keel_cell *store,
			  const struct keel_vault_request *request);

#endif
