// SPDX-License-Identifier: BSD-3-Clause
/* The vault's memory: stores lie in what was donated, apart from each other and the journal. */
#include "service.h"

#include "stores.c"
#include "vault.c"

static uint32_t lengths[UNITS_MAX]; /* in units, of the store that starts at each */
static uint32_t donated;	    /* units */
static phys_t first_donated;
static uint32_t watched_page; /* from the vault's start */
static bool is_zeroed;
static uint32_t touched;
static struct keel_cell header;
static struct keel_journal journal;

uint32_t space_domain(const struct space *space)
{
	return ANY(uint16_t);
}

uint32_t domain_app(uint32_t domain)
{
	return ANY(uint32_t);
}

enum keel_status pool_give_to_vault(struct cpu *cpu, phys_t block)
{
	if (block % BLOCK_SIZE || block > DESC_ADDRESS || ANY_BOOL())
		return KEEL_FRAME_IN_USE;
	first_donated = donated ? first_donated : block;
	PROVE(block == first_donated + (phys_t)donated * KEEL_STORE_UNIT, "the vault is one range");
	donated += BLOCK_SIZE / KEEL_STORE_UNIT;
	return KEEL_OK;
}

void arch_zero_frame(phys_t frame)
{
	PROVE(frame % PAGE_SIZE == 0 && frame - first_donated < (phys_t)donated * KEEL_STORE_UNIT,
	      "only the vault is zeroed");
	is_zeroed |= frame - first_donated == watched_page * PAGE_SIZE;
}

void *arch_memory(phys_t address)
{
	PROVE(address - first_donated < (phys_t)donated * KEEL_STORE_UNIT,
	      "only the vault is used");
	touched = (uint32_t)((address - first_donated) / KEEL_STORE_UNIT);
	if (!touched)
		return &journal;
	if (units.states[touched] == UNIT_LOCKED)
		header.header = (struct keel_header){.cells = lengths[touched] * CELLS_PER_UNIT,
						     .number = (uint16_t)touched};
	return &header;
}

static bool units_are_sound(void)
{
	uint32_t left = 0;
	bool sound = !units.lock && units.count == donated && donated <= UNITS_MAX &&
		     donated % (BLOCK_SIZE / KEEL_STORE_UNIT) == 0 && units.base == first_donated;

	for (uint32_t i = 0; i < UNITS_MAX; i++) {
		if (left) {
			sound &= units.states[i] == UNIT_TAKEN;
			left--;
		} else if (units.states[i] != UNIT_FREE) {
			sound &= units.states[i] == UNIT_STORE && i > 0 && i < donated &&
				 lengths[i] > 0 && lengths[i] <= donated - i;
			left = lengths[i] - 1;
		}
	}
	return sound;
}

static void start_anywhere(void)
{
	HAVOC(&units);
	HAVOC(lengths);
	donated = ANY(uint32_t);
	first_donated = ANY(phys_t) & DESC_ADDRESS;
	watched_page = any_in(0, KEEL_VAULT_MAX / PAGE_SIZE);
	ASSUME(units_are_sound());
}

static void prove_opened(uint64_t number, bool was_free, uint32_t unit)
{
	struct keel_header new = header.header;

	PROVE(touched == number && new.number == number &&new.cells % CELLS_PER_UNIT == 0 &&
		      header.kind == KEEL_CELL_HEADER &&new.top == keel_first_cell(&header) &&
		      !new.used && !new.sequence && !new.manager,
	      "R10: a new store has no rights and no manager");
	lengths[number] = new.cells / CELLS_PER_UNIT;
	PROVE(is_zeroed == (unit - number < lengths[number]), "all of it is zeroed, and no more");
	PROVE(IMPLIES(is_zeroed, was_free), "it takes nothing from another store");
	REACHABLE(lengths[number] > 1 && number > 1, "a store of several units opens");
}

void prove_units(void)
{
	static struct cpu caller;

	start_anywhere();

	uint32_t unit = watched_page * PAGE_SIZE / KEEL_STORE_UNIT;
	bool was_free = units.states[unit] == UNIT_FREE;
	uint32_t had = donated;
	uint64_t step = ANY(uint64_t);
	uint64_t a = ANY(uint64_t), b = ANY(uint64_t);
	struct reply reply;

	/* Constants, so that CBMC leaves out the steps which the other proofs have. */
	if (step == KEEL_VAULT_DONATE)
		reply = vault_call(&caller, KEEL_VAULT_DONATE, a, b);
	else if (step == KEEL_VAULT_OPEN)
		reply = vault_call(&caller, KEEL_VAULT_OPEN, a, b);
	else if (step == KEEL_VAULT_CLOSE)
		reply = vault_call(&caller, KEEL_VAULT_CLOSE, a, b);
	else
		reply = vault_call(&caller, KEEL_VAULT_SWEEP + 1, a, b);

	if (step == KEEL_VAULT_OPEN && reply.status == KEEL_OK)
		prove_opened(reply.value, was_free, unit);
	else
		PROVE(is_zeroed == (!had && donated && !unit), "the journal starts as zero");
	PROVE(units_are_sound(), "stores lie apart, in the vault, after the journal");
	REACHABLE(had && donated > had, "the vault grows");
	REACHABLE(!was_free && units.states[unit] == UNIT_FREE, "a store closes");
}

void prove_journal(void)
{
	start_anywhere();
	ASSUME(donated);
	HAVOC(&journal);

	uint64_t count = journal.count;

	journal_append(ANY(struct keel_event));
	PROVE(journal.count == count + 1 && units_are_sound(), "an event is counted");
	REACHABLE(count > KEEL_EVENTS_KEPT, "the journal wraps");
}
