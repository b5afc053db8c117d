/* SPDX-License-Identifier: BSD-3-Clause */
/* The shipped vault around one small store, with any policy and any hash of URIs. */
#ifndef VAULT_WORLD_H
#define VAULT_WORLD_H

#include "service.h"
#include "spaces.h"

#define CELLS 7
#define FIRST 2 /* after the header and one cell of buckets */

/* With NARROW, numbers that the vault only copies, masks and compares have three bits. */
#ifdef NARROW
#define FEW(number) ((number)&7)
#else
#define FEW(number) (number)
#endif

/* The runner writes store[i] as store_at(): CBMC is far faster with one object for each element. */
struct keel_cell;
static struct keel_cell *cell_at(const struct keel_cell *store, uint64_t index);
static uint16_t buckets[CELLS];
#define IS_LITERAL_1(index) (sizeof(#index) == 2 && *#index == '1')
#define store_at(store, index) \
	(IS_LITERAL_1(index) ? (struct keel_cell *)buckets : cell_at(store, index))

static void copy_text(char *to, const char *from, size_t size);
#define __builtin_memcpy copy_text

#define keel_next_key shipped_next_key
#include <keel/store.h>
#undef keel_next_key

/* No right rests on a hash, and multiplication slows a solver down. */
static bool keel_next_key(struct keel_key *key, const char *uri, uint32_t length)
{
	bool found = shipped_next_key(key, uri, length);

	key->hash = FEW(ANY(uint64_t));
	return found;
}

#include "cells.c"
#include "give.c"
#include "narrow.c"
#include "parents.c"
#include "party.c"
#include "stores.c"
#include "vault.c"

#define NUMBER 1 /* of the store */

static struct keel_cell head[1], c2[1], c3[1], c4[1], c5[1], c6[1];
static struct keel_cell *const cells[] = {head, NULL, c2, c3, c4, c5, c6};
static uint16_t domains[SPACES];
static struct cpu caller;
static uint32_t generation;
static struct keel_vault_request asked;
static uint32_t events;

/* Functions of which nothing is known but that they are functions. */
uint32_t __CPROVER_uninterpreted_ceiling(uint16_t domain, uint32_t generation);
uint32_t __CPROVER_uninterpreted_app(uint32_t domain);
uint8_t __CPROVER_uninterpreted_manages(uint32_t domain);
uint8_t __CPROVER_uninterpreted_share_app(uint32_t one, uint32_t other);

static struct keel_cell *cell_at(const struct keel_cell *store, uint64_t index)
{
	PROVE(store == head && index != 1 && index < CELLS, "an index names a cell of the store");
	return index == 2   ? c2
	       : index == 3 ? c3
	       : index == 4 ? c4
	       : index == 5 ? c5
	       : index == 6 ? c6
			    : head;
}

static uint32_t ceiling_then(uint16_t domain, uint32_t then)
{
	return FEW(__CPROVER_uninterpreted_ceiling(FEW(domain), FEW(then)));
}

uint32_t space_domain(const struct space *space)
{
	return FEW(domains[space->asid]);
}

bool domain_may_manage(uint32_t domain)
{
	return domain && __CPROVER_uninterpreted_manages(domain);
}

bool domains_share_app(uint32_t one, uint32_t other)
{
	return __CPROVER_uninterpreted_share_app(one, other) != 0;
}

uint32_t domain_app(uint32_t domain)
{
	return FEW(__CPROVER_uninterpreted_app(domain));
}

uint32_t ceiling_of(uint32_t domain, uint32_t label)
{
	PROVE(label == head->header.label && domain <= UINT16_MAX, "a ceiling is for this store");
	return ceiling_then(domain, generation);
}

uint32_t ceiling_generation(void)
{
	return generation;
}

/* The next three stand in for arithmetic that stores/arithmetic proves at its real size. */
uint32_t small_first_cell(const struct keel_cell *store)
{
	return FIRST;
}

uint32_t first_or_last_bucket(const struct keel_cell *store, uint32_t hold, uint64_t hash)
{
	return (hold ^ hash ^ hash >> 16) & 1 ? CELLS - 1 : 0;
}

enum keel_status any_quota(uint32_t held, uint32_t wanted, uint32_t unused)
{
	return wanted <= unused && ANY_BOOL() ? KEEL_OK : KEEL_QUOTA_SPENT;
}

void count_event(struct keel_event event)
{
	events++;
}

void *arch_memory(phys_t address)
{
	PROVE(address == units.base + (phys_t)NUMBER * KEEL_STORE_UNIT &&
		      units.states[NUMBER] == UNIT_LOCKED,
	      "a call touches only the store that it has locked");
	return head;
}

/* The first copy brings the URI along, which is as arbitrary as what a second would bring. */
bool copy_from_kernel(void *to, phys_t from, uint64_t size)
{
	static bool has_head;

	PROVE(has_head ? size <= KEEL_URI_MAX : size == REQUEST_HEAD, "a request fits its copy");
	if (!has_head)
		*(struct keel_vault_request *)to = asked;
	has_head = true;
	return ANY_BOOL();
}

static void copy_text(char *to, const char *from, size_t size)
{
	PROVE(size <= KEEL_URI_MAX, "no more than a URI is copied");
	for (size_t i = 0; i < KEEL_URI_MAX; i++) {
		if (i < size)
			to[i] = from[i];
	}
}

#endif
