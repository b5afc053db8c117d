// SPDX-License-Identifier: BSD-3-Clause
#include "stores.h"

#include "descriptor.h"
#include "pool.h"

#define UNITS_MAX (KEEL_VAULT_MAX / KEEL_STORE_UNIT)
#define CELLS_PER_UNIT (KEEL_STORE_UNIT / (uint32_t)sizeof(struct keel_cell))

_Static_assert(sizeof(struct keel_cell) == 64, "a cell's size is part of the format");
_Static_assert(KEEL_STORE_MAX / sizeof(struct keel_cell) <= UINT16_MAX + 1, "indexes have 16 bits");
_Static_assert(KEEL_GRANT_STORE(UINT64_MAX) == UNITS_MAX - 1, "an id can name every store");
_Static_assert(sizeof(struct keel_journal) <= KEEL_STORE_UNIT, "the journal has one unit");

enum unit_state {
	UNIT_FREE,
	UNIT_TAKEN, /* by a store that starts earlier, or is not yet open */
	UNIT_STORE,
	UNIT_LOCKED,
};

static struct {
	uint32_t lock;
	uint32_t count;
	phys_t base;
	uint32_t states[UNITS_MAX];
	uint32_t apps[UNITS_MAX];
} units;

static void *unit_memory(uint64_t number)
{
	return arch_memory(units.base + number * KEEL_STORE_UNIT);
}

static void zero_units(uint32_t first, uint32_t count)
{
	for (uint32_t at = 0; at < count * KEEL_STORE_UNIT; at += PAGE_SIZE)
		arch_zero_frame(units.base + (phys_t)first * KEEL_STORE_UNIT + at);
}

struct reply stores_donate(struct cpu *cpu, phys_t block)
{
	enum keel_status status = KEEL_BAD_ARGUMENT;

	spin_lock(&units.lock);
	if (units.count == 0 || (units.count < UNITS_MAX &&
				 block == units.base + (phys_t)units.count * KEEL_STORE_UNIT))
		status = rights_are_checked() ? pool_give_to_vault(cpu, block) : KEEL_OK;
	if (status == KEEL_OK) {
		if (units.count == 0) {
			units.base = block;
			zero_units(0, 1);
		}
		units.count += (uint32_t)(BLOCK_SIZE / KEEL_STORE_UNIT);
	}
	spin_unlock(&units.lock);
	return reply_with(status);
}

static struct reply take_units(uint32_t app, uint32_t wanted)
{
	uint32_t held = 0, unused = 0, run = 0, first = 0;

	for (uint32_t i = 1; i < units.count; i++) {
		bool is_free = LOAD(&units.states[i]) == UNIT_FREE;

		held += !is_free && units.apps[i] == app;
		unused += is_free;
		run = is_free ? run + 1 : 0;
		if (run == wanted && !first)
			first = i + 1 - wanted;
	}

	enum keel_status status = first ? check_quota(held, wanted, unused) : KEEL_VAULT_FULL;

	for (uint32_t i = first; status == KEEL_OK && i < first + wanted; i++) {
		units.apps[i] = app;
		STORE(&units.states[i], UNIT_TAKEN);
	}
	return status == KEEL_OK ? reply_ok(first) : reply_with(status);
}

struct reply store_open(uint32_t app, uint32_t size, uint16_t label, uint64_t seed)
{
	uint32_t count = size / KEEL_STORE_UNIT;

	if (size == 0 || size % KEEL_STORE_UNIT || size > KEEL_STORE_MAX)
		return reply_with(KEEL_BAD_ARGUMENT);
	spin_lock(&units.lock);

	struct reply reply = take_units(app, count);

	spin_unlock(&units.lock);
	if (reply.status != KEEL_OK)
		return reply;

	struct keel_cell *store = unit_memory(reply.value);

	zero_units((uint32_t)reply.value, count);
	store->kind = KEEL_CELL_HEADER;
	store->header = (struct keel_header){
		.version = KEEL_STORE_VERSION,
		.cells = count * CELLS_PER_UNIT,
		.number = (uint16_t)reply.value,
		.label = label,
		.seed = seed,
	};
	store->header.top = keel_first_cell(store);
	store_unlock(store);
	return reply;
}

struct keel_cell *store_lock(uint64_t number)
{
	if (number >= UNITS_MAX)
		return NULL;
	while (!swap_if(&units.states[number], UNIT_STORE, UNIT_LOCKED)) {
		if (LOAD(&units.states[number]) < UNIT_STORE)
			return NULL;
	}
	return unit_memory(number);
}

void store_unlock(const struct keel_cell *store)
{
	STORE_RELEASE(&units.states[store->header.number], UNIT_STORE);
}

void store_close(const struct keel_cell *store)
{
	uint32_t first = store->header.number;
	uint32_t end = first + store->header.cells / CELLS_PER_UNIT;

	spin_lock(&units.lock);
	for (uint32_t i = first; i < end; i++)
		STORE(&units.states[i], UNIT_FREE);
	spin_unlock(&units.lock);
}

void store_begin_change(struct keel_cell *store)
{
	STORE(&store->header.sequence, store->header.sequence + 1);
	__atomic_thread_fence(__ATOMIC_RELEASE);
}

void store_end_change(struct keel_cell *store)
{
	STORE_RELEASE(&store->header.sequence, store->header.sequence + 1);
}

void journal_append(struct keel_event event)
{
	spin_lock(&units.lock);

	struct keel_journal *journal = unit_memory(0);
	struct keel_event *record = &journal->events[journal->count % KEEL_EVENTS_KEPT];

	STORE(&record->sequence, 0);
	__atomic_thread_fence(__ATOMIC_RELEASE);
	*record = event;
	STORE_RELEASE(&record->sequence, (uint32_t)journal->count + 1);
	STORE_RELEASE(&journal->count, journal->count + 1);
	spin_unlock(&units.lock);
}
