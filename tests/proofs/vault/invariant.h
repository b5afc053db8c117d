/* SPDX-License-Identifier: BSD-3-Clause */
/* What holds of a store between calls: V1, V3's depth, and the part of R10 that is about one state.
 */
#ifndef VAULT_INVARIANT_H
#define VAULT_INVARIANT_H

#include "world.h"

#define SERIALS_MAX (UINT64_C(1) << 37)
#define EACH_CELL(i) for (uint32_t i = FIRST; (i) < CELLS; (i)++)

/* Sets of cells, with a bit for each. */
typedef uint16_t cell_set;

enum list {
	FREED,
	FIRST_BUCKET,
	LAST_BUCKET,
	LISTS,
};

/* Who names whom. Solvers are quick with sets, and slow with indexes. */
static struct shape {
	cell_set holds, grants, texts, accounts, listed;
	cell_set members[LISTS];
	bool in_range;
} shape;
static cell_set next_of[CELLS], names[CELLS];

/* An index of 0 names no cell. */
static cell_set named(uint16_t index)
{
	cell_set set = 0;

	EACH_CELL(i)
		set |= (index == i) << i;
	shape.in_range &= set || !index;
	return set;
}

static uint8_t size_of(cell_set set)
{
	uint8_t size = 0;

	EACH_CELL(i)
		size += set >> i & 1;
	return size;
}

static bool kinds_are_sound(void)
{
	bool sound = true;

	shape = (struct shape){.in_range = true};
	EACH_CELL(i) {
		uint8_t kind = cells[i]->kind;
		bool in_bucket = kind == KEEL_CELL_GRANT || kind == KEEL_CELL_ACCOUNT;
		uint32_t bucket = account_bucket(head, cells[i]->app);

		bucket = kind == KEEL_CELL_GRANT ? KEEL_GRANT_BUCKET(cells[i]->grant.id) : bucket;
		shape.holds |= (kind == KEEL_CELL_HOLD) << i;
		shape.grants |= (kind == KEEL_CELL_GRANT) << i;
		shape.texts |= (kind == KEEL_CELL_TEXT) << i;
		shape.accounts |= (kind == KEEL_CELL_ACCOUNT) << i;
		shape.members[FREED] |= (kind == KEEL_CELL_FREE && i < head->header.top) << i;
		shape.members[FIRST_BUCKET] |= (in_bucket && bucket == 0) << i;
		shape.members[LAST_BUCKET] |= (in_bucket && bucket == CELLS - 1) << i;
		sound &= kind != KEEL_CELL_HEADER && kind <= KEEL_CELL_ACCOUNT &&
			 IMPLIES(i >= head->header.top, kind == KEEL_CELL_FREE) &&
			 IMPLIES(in_bucket, bucket == 0 || bucket == CELLS - 1);
	}
	shape.listed = shape.members[FREED] | shape.grants | shape.accounts;
	return sound;
}

/* Links stay within a list, and each member has one link to it. Cycles are left to the caller. */
static bool lists_are_sound(void)
{
	uint16_t heads[LISTS] = {head->next, buckets[0], buckets[CELLS - 1]};
	cell_set linked = 0;
	bool sound = true;

	for (uint32_t list = 0; list < LISTS; list++) {
		cell_set first = named(heads[list]);

		sound &= SUBSET(first, shape.members[list]);
		linked |= first;
	}
	EACH_CELL(i) {
		next_of[i] = named(shape.listed >> i & 1 ? cells[i]->next : 0);
		for (uint32_t list = 0; list < LISTS; list++)
			sound &= IMPLIES(shape.members[list] >> i & 1,
					 SUBSET(next_of[i], shape.members[list]));
		sound &= !(next_of[i] & linked);
		linked |= next_of[i];
	}
	for (uint32_t bucket = 1; bucket < CELLS - 1; bucket++)
		sound &= !buckets[bucket];
	return sound & shape.in_range & (linked == shape.listed);
}

/* Two ways to say that no list has a cycle: its links run downhill, and no set is closed. */
static void assume_no_cycle(void)
{
	uint8_t heights[CELLS];

	HAVOC(heights);
	EACH_CELL(i) {
		EACH_CELL(j)
			ASSUME(IMPLIES(next_of[i] >> j & 1, (heights[j] & 7) < (heights[i] & 7)));
	}
}

static bool is_cycle(cell_set set)
{
	bool closed = set && SUBSET(set, shape.listed);

	EACH_CELL(i)
		closed &= IMPLIES(set >> i & 1, next_of[i] & set);
	return closed;
}

/* The depth also shows that no grant descends from itself. */
static bool descends_soundly(const struct keel_cell *cell, cell_set parent)
{
	bool sound = cell->grant.depth <= KEEL_DEPTH_MAX && IMPLIES(!parent, !cell->grant.depth);

	EACH_CELL(i)
		sound &= IMPLIES(parent >> i & 1,
				 cell->grant.depth == cells[i]->grant.depth + 1U &&
					 !(cells[i]->flags & KEEL_NO_DELEGATION) &&
					 SUBSET(cells[i]->flags & KEEL_SAME_APP, cell->flags));
	return sound;
}

static bool references_are_sound(void)
{
	cell_set owned = 0;
	bool sound = true;

	EACH_CELL(i) {
		const struct keel_cell *cell = cells[i];
		bool is_grant = shape.grants >> i & 1;
		bool is_paid_for = (shape.holds | shape.grants | shape.texts) >> i & 1;
		cell_set account = named(cell->account);
		cell_set hold = named(is_grant ? cell->grant.hold : 0);
		cell_set parent = named(is_grant ? cell->grant.parent : 0);
		cell_set text = named(is_grant ? cell->grant.text : 0);

		sound &= is_paid_for ? (account & shape.accounts) != 0 : !account;
		sound &= !is_grant | descends_soundly(cell, parent);
		sound &= IMPLIES(is_grant, hold & shape.holds && SUBSET(parent, shape.grants) &&
						   cell->grant.length <= KEEL_URI_MAX &&
						   !cell->grant.length == !text && !(text & owned));
		sound &= IMPLIES(shape.texts >> i & 1, !cell->next); /* these URIs fit one cell */
		owned |= text;
		names[i] = account | hold | parent;
	}
	return sound & shape.in_range & (owned == shape.texts);
}

static bool counts_are_right(void)
{
	bool right = head->header.used ==
		     size_of(shape.holds | shape.grants | shape.texts | shape.accounts);

	EACH_CELL(i) {
		cell_set users = 0;

		EACH_CELL(j)
			users |= (names[j] >> i & 1) << j;
		right &= cells[i]->users == size_of(users);
	}
	return right;
}

static inline bool is_kind(uint32_t index, enum keel_cell_kind kind)
{
	return index >= FIRST && index < CELLS && cells[index]->kind == kind;
}

/* A hold names a party that has been, that party's domain, and a ceiling that the policy gave. */
static bool hold_is_sound(struct keel_cell cell)
{
	bool sound = cell.hold.party && cell.hold.party >> 16 <= serials &&
		     cell.hold.ceiling == ceiling_then(cell.hold.domain, cell.hold.generation);

	for (uint32_t i = 0; i < SPACES; i++)
		sound &= IMPLIES(spaces[i]->party == cell.hold.party,
				 space_domain(spaces[i]) == cell.hold.domain);
	return sound | (cell.kind != KEEL_CELL_HOLD);
}

static bool parties_are_sound(void)
{
	bool sound = true;

	for (uint32_t i = 0; i < SPACES; i++)
		sound &= IMPLIES(spaces[i]->party, (spaces[i]->party & SPACE_ASID) == i &&
							   spaces[i]->party >> 16 <= serials);
	return sound;
}

static bool header_is_sound(void)
{
	struct keel_header header = head->header;

	return head->kind == KEEL_CELL_HEADER && !head->flags && header.cells == CELLS &&
	       header.top >= FIRST && header.top <= CELLS && header.number == NUMBER &&
	       header.sequence % 2 == 0 && units.states[NUMBER] == UNIT_STORE;
}

/*
 * The vault does not care which place below the top a cell has, so of all states that differ only
 * in that, one is enough. Free cells come last and in order, and parents before their children.
 */
static void assume_sorted(void)
{
	cell_set kinds[] = {shape.accounts, shape.holds, shape.grants, shape.texts};
	cell_set used = 0;

	for (uint32_t i = 0; i < COUNT_OF(kinds); i++) {
		used |= kinds[i];
		ASSUME(SUBSET(used >> 1, used | 1U << (FIRST - 1)));
	}
	EACH_CELL(i) {
		ASSUME(IMPLIES(shape.members[FREED] >> i & 1, SUBSET(next_of[i], 2U << i)));
		ASSUME(IMPLIES(shape.grants >> i & 1, names[i] < 1U << i));
	}
}

/* Any cell, and what it was before the call. */
static uint32_t watched;
static struct keel_cell was;
static struct keel_header header_was;
static uint16_t first_free_was, watched_bucket, bucket_was;

#ifdef NARROW
/* Masks, unlike assumptions, spare the solver those bits altogether. */
static void narrow_numbers(void)
{
	uint64_t pair = 7 << 16 | 7; /* a party, or two indexes */
	uint64_t uri = 0xffffff;

	EACH_CELL(i) {
		struct keel_cell *cell = cells[i];
		struct keel_hold any = cell->hold;

		*cell = (struct keel_cell){cell->kind & 7,
					   cell->flags,
					   cell->next & 7,
					   cell->account & 7,
					   cell->users & 7,
					   .hold = {any.party & uri, FEW(any.object), FEW(any.note),
						    FEW(any.serial), any.sent & pair,
						    any.ceiling & pair, FEW(any.generation),
						    FEW(any.app), FEW(any.domain)}};
	}
	for (uint32_t i = 0; i < SPACES; i++)
		spaces[i]->party &= pair;
	for (uint32_t i = 0; i < CELLS; i++)
		buckets[i] &= 7;
	head->next &= 7;
	head->header.top &= 15;
	head->header.used &= 7;
	head->header.sequence &= 7;
	head->header.manager &= pair;
	serials &= 7;
	asked.party &= pair;
	asked.expiry &= 7;
	asked.object &= 7;
	asked.note &= 7;
	asked.rights &= 7;
}
#endif

static void start_anywhere(void)
{
	HAVOC(head);
	head->header.cells = CELLS;
	head->header.number = NUMBER;
	HAVOC(buckets);
	EACH_CELL(i)
		HAVOC(cells[i]);
	HAVOC(domains);
	HAVOC(&asked);
	any_spaces();
	caller.space = any_space();
	generation = FEW(ANY(uint32_t));
	time_now = FEW(ANY(uint64_t));
	serials = ANY(uint64_t) & (SERIALS_MAX - 1);
	units.states[NUMBER] = UNIT_STORE;
	units.states[NUMBER + 1] = any_in(UNIT_FREE, UNIT_STORE);
#ifdef NARROW
	narrow_numbers();
#endif

	ASSUME(header_is_sound() & parties_are_sound());
	ASSUME(kinds_are_sound());
	ASSUME(lists_are_sound());
	assume_no_cycle();
	ASSUME(references_are_sound());
	ASSUME(counts_are_right());
	assume_sorted();
	EACH_CELL(i)
		ASSUME(hold_is_sound(*cells[i]));
	watched = any_in(FIRST, CELLS);
	was = *cells[watched];
	header_was = head->header;
	first_free_was = head->next;
	watched_bucket = any_in(0, CELLS);
	bucket_was = buckets[watched_bucket];
}

static void prove_holders(void)
{
	PROVE(header_is_sound(), "the header is whole, and the store unlocked");
	PROVE(head->header.label == header_was.label && head->header.seed == header_was.seed,
	      "a store keeps its label and its seed");
	PROVE(parties_are_sound(), "a party is one space's");
	PROVE(hold_is_sound(*cells[watched]),
	      "R10: a hold's ceiling is the policy's for its holder");
}

static inline void prove_invariant(void)
{
	prove_holders();
	PROVE(kinds_are_sound(), "each cell has a kind, and none above the top is used");
	PROVE(lists_are_sound(), "each cell is in its one list");
	PROVE(!is_cycle(ANY(cell_set)), "each list ends");
	PROVE(references_are_sound(), "a grant has a hold, and a parent that may be delegated");
	PROVE(counts_are_right(), "V1: users are counted");
}

/* With means_the_same(), this covers all that the rest of the invariant reads. */
static inline void prove_same_shape(void)
{
	prove_holders();
	PROVE(cells[watched]->next == was.next && cells[watched]->users == was.users &&
		      buckets[watched_bucket] == bucket_was && head->next == first_free_was &&
		      head->header.top == header_was.top && head->header.used == header_was.used &&
		      head->header.manager == header_was.manager,
	      "no list, count or manager changes");
}

/* All but the links, the count of users, and a hold's calls and ceiling. */
static bool means_the_same(struct keel_cell one, struct keel_cell other)
{
	bool is_hold = one.kind == KEEL_CELL_HOLD;

	/* A hold is the union's longest member, so its fields cover every other's. */
	return one.kind == other.kind && one.account == other.account &&
	       (one.kind == KEEL_CELL_FREE ||
		(one.flags == other.flags &&
		 IMPLIES(one.kind == KEEL_CELL_TEXT, one.next == other.next) &&
		 one.hold.party == other.hold.party && one.hold.object == other.hold.object &&
		 one.hold.note == other.hold.note && one.hold.serial == other.hold.serial &&
		 (is_hold ||
		  (one.hold.sent == other.hold.sent && one.hold.ceiling == other.hold.ceiling &&
		   one.hold.generation == other.hold.generation)) &&
		 one.hold.app == other.hold.app && one.hold.domain == other.hold.domain));
}

static inline bool is_callers(struct keel_cell hold)
{
	return hold.kind == KEEL_CELL_HOLD && !hold.flags && hold.hold.party == caller.space->party;
}

static inline uint32_t present_ceiling(struct keel_cell hold)
{
	return ceiling_of(hold.hold.domain, head->header.label);
}

static inline struct reply call(enum keel_vault_step step)
{
	return vault_call(&caller, step, ANY(uint64_t), ANY(uint64_t));
}

#endif
