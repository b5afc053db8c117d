/* SPDX-License-Identifier: BSD-3-Clause */
/*
 * The vault's memory: frames that the kernel and user space may read, in units. The first holds
 * the journal, and the rest hold stores. Lock order: one store, the policy or the units, the log.
 */
#ifndef VAULT_STORES_H
#define VAULT_STORES_H

#include <keel/store.h>

#include "monitor.h"

/* A test monitor can leave out every check of R10, as the selftest's control. */
static inline bool rights_are_checked(void)
{
	return check_enabled(KEEL_CHECK_RIGHTS);
}

/* The one rule of quotas: no app may hold more than it leaves free. */
static inline enum keel_status check_quota(uint32_t held, uint32_t wanted, uint32_t unused)
{
	if (held + 2 * wanted <= unused)
		return KEEL_OK;
	return held ? KEEL_QUOTA_SPENT : KEEL_VAULT_FULL;
}

struct reply stores_donate(struct cpu *cpu, phys_t block);
struct reply store_open(uint32_t app, uint32_t size, uint16_t label, uint64_t seed);

/* NULL, with nothing locked, if there is no such store. */
struct keel_cell *store_lock(uint64_t number);
void store_unlock(const struct keel_cell *store);
/* Unlocks it too. */
void store_close(const struct keel_cell *store);

/* Around each change that a reader with no lock could see half made. */
void store_begin_change(struct keel_cell *store);
void store_end_change(struct keel_cell *store);

void journal_append(struct keel_event event);

#endif
