// SPDX-License-Identifier: BSD-3-Clause
#include "cells.h"

#include "ceiling.h"

#define SWEEP_CELLS 16

struct keel_cell *hold_at(struct keel_cell *store, uint64_t index)
{
	if (index < keel_first_cell(store) || index >= store->header.cells)
		return NULL;
	return store[index].kind == KEEL_CELL_HOLD && !store[index].flags ? &store[index] : NULL;
}

static COLD void ask_ceiling(const struct keel_cell *store, struct keel_hold *hold)
{
	hold->generation = ceiling_generation();
	STORE(&hold->ceiling,
	      rights_are_checked() ? ceiling_of(hold->domain, store->header.label) : ~0U);
}

void hold_refresh(const struct keel_cell *store, struct keel_hold *hold)
{
	if (!LIKELY(hold->generation == ceiling_generation()))
		ask_ceiling(store, hold);
}

struct keel_cell *own_hold(const struct cpu *cpu, struct keel_cell *store, uint64_t index)
{
	struct keel_cell *cell = hold_at(store, index);

	if (!cell || (cell->hold.party != LOAD(&cpu->space->party) && rights_are_checked()))
		return NULL;
	hold_refresh(store, &cell->hold);
	return cell;
}

static uint16_t *bucket_head(struct keel_cell *store, uint32_t bucket)
{
	return (uint16_t *)&store[1] + bucket;
}

static uint32_t bucket_length(const struct keel_cell *store, uint32_t bucket)
{
	uint32_t length = 0;

	for (uint32_t index = keel_first_in(store, bucket); index; index = store[index].next)
		length++;
	return length;
}

void bucket_add(struct keel_cell *store, uint32_t bucket, uint16_t index)
{
	store[index].next = *bucket_head(store, bucket);
	*bucket_head(store, bucket) = index;
}

static void bucket_remove(struct keel_cell *store, uint32_t bucket, uint16_t index)
{
	uint16_t *link = bucket_head(store, bucket);

	while (*link != index)
		link = &store[*link].next;
	*link = store[index].next;
}

static uint32_t account_bucket(const struct keel_cell *store, uint32_t app)
{
	return keel_bucket(store, 0, store->header.seed ^ (uint64_t)app << 16);
}

static uint16_t find_account(const struct keel_cell *store, uint32_t app)
{
	uint16_t index = (uint16_t)keel_first_in(store, account_bucket(store, app));

	while (index && !(store[index].kind == KEEL_CELL_ACCOUNT && store[index].app == app))
		index = store[index].next;
	return index;
}

enum keel_status cells_check(const struct keel_cell *store, uint32_t app, uint32_t wanted)
{
	uint32_t unused = store->header.cells - keel_first_cell(store) - store->header.used;
	uint16_t account = find_account(store, app);

	if (account)
		return check_quota(store[account].users, wanted, unused);
	if (bucket_length(store, account_bucket(store, app)) == KEEL_CHAIN_MAX)
		return KEEL_VAULT_FULL;
	return check_quota(0, wanted + 1, unused);
}

uint16_t cell_next(const struct keel_cell *store)
{
	return store->next ? store->next : (uint16_t)store->header.top;
}

uint16_t cell_take(struct keel_cell *store, enum keel_cell_kind kind, uint16_t account)
{
	uint16_t index = cell_next(store);

	if (store->next)
		store->next = store[index].next;
	else
		store->header.top++;
	store->header.used++;
	store[index] = (struct keel_cell){.kind = (uint8_t)kind, .account = account};
	if (account)
		store[account].users++;
	return index;
}

uint16_t account_open(struct keel_cell *store, uint32_t app)
{
	uint16_t account = find_account(store, app);

	if (!account) {
		account = cell_take(store, KEEL_CELL_ACCOUNT, 0);
		store[account].app = app;
		bucket_add(store, account_bucket(store, app), account);
	}
	return account;
}

/* Returns the cell's `next`. */
static uint16_t cell_free(struct keel_cell *store, uint16_t index)
{
	uint16_t next = store[index].next;

	if (store[index].account)
		store[store[index].account].users--;
	store[index] = (struct keel_cell){.kind = KEEL_CELL_FREE, .next = store->next};
	store->next = index;
	store->header.used--;
	return next;
}

/* What a released holder has delegated lives on, so its grants stay while they have children. */
static bool has_ended(const struct keel_cell *store, const struct keel_cell *cell, uint64_t now)
{
	if (cell->users)
		return false;
	if (cell->kind == KEEL_CELL_GRANT)
		return store[cell->grant.hold].flags || keel_remains(store, cell).expiry <= now;
	return cell->kind == KEEL_CELL_ACCOUNT || (cell->kind == KEEL_CELL_HOLD && cell->flags);
}

static void reclaim(struct keel_cell *store, uint16_t index)
{
	const struct keel_cell *cell = &store[index];

	store_begin_change(store);
	if (cell->kind == KEEL_CELL_ACCOUNT)
		bucket_remove(store, account_bucket(store, cell->app), index);
	if (cell->kind == KEEL_CELL_GRANT) {
		bucket_remove(store, KEEL_GRANT_BUCKET(cell->grant.id), index);
		store[cell->grant.hold].users--;
		if (cell->grant.parent)
			store[cell->grant.parent].users--;
		for (uint16_t text = cell->grant.text; text;)
			text = cell_free(store, text);
	}
	cell_free(store, index);
	store_end_change(store);
}

/* Downwards, since a cell mostly lies above those that it names. */
uint32_t cells_sweep(struct keel_cell *store, uint64_t cursor)
{
	uint32_t first = keel_first_cell(store);
	uint32_t index =
		cursor && cursor < store->header.top ? (uint32_t)cursor : store->header.top;
	uint64_t now = arch_now();

	for (uint32_t step = 0; step < SWEEP_CELLS && index > first; step++) {
		if (has_ended(store, &store[--index], now))
			reclaim(store, (uint16_t)index);
		else if (hold_at(store, index))
			hold_refresh(store, &store[index].hold);
	}
	return index > first ? index : 0;
}
