// SPDX-License-Identifier: BSD-3-Clause
/*
 * Calls of any kind, held against a model of R11 that shares nothing with the monitor. After each
 * call, every CPU must translate just what the model gives its level, stale TLB entries included.
 */
#include "model.h"

#include <string.h>

static const struct {
	uint64_t address;
	uint32_t level; /* 0 if it is in no zone */
} places[] = {
	{CLERK_ZONE, CLERK},	 {CLERK_ZONE + BLOCK - PAGES(1), CLERK},
	{AUDITOR_ZONE, AUDITOR}, {GIB, AUDITOR},
	{OWNER_ZONE, OWNER},	 {OWNER_ZONE + PAGES(1), OWNER},
	{2 * BLOCK, 0},		 {4 * BLOCK, 0},
	{GIB + BLOCK, 0},	 {2 * GIB, 0},
	{512 * GIB, 0},		 {1024 * GIB, 0},
};
#define PLACES COUNT_OF(places)

static struct model {
	enum {
		ABSENT,
		FILLING,
		SEALED
	} stage;
	uint64_t leaves[PLACES];
	uint64_t lease_ends[LEVELS_USED];
	uint32_t claims[LEVELS_USED];
} models[PROCESSES];

static struct {
	unsigned int subject;
	uint32_t level;
	uint64_t cached[PROCESSES][PLACES]; /* the sealed leaves that its TLB may hold */
} cpus[HOST_CPUS];

static struct choices *choices;
static unsigned int caller;
static phys_t spare_tables[12];
uint64_t rises, sightings;

static uint64_t pick(uint64_t count)
{
	return choose(choices, count);
}

static bool is_below(uint64_t low, uint64_t high)
{
	return low == 0 || low == high || high == OWNER;
}

static void forget(unsigned int cpu, uint32_t asid)
{
	for (unsigned int s = 0; s < PROCESSES; s++) {
		if ((uint16_t)subjects[s].space == asid)
			memset(cpus[cpu].cached[s], 0, sizeof(cpus[cpu].cached[s]));
	}
}

static void flush_here(uint32_t asid)
{
	forget(caller, asid);
}

static uint64_t due(unsigned int cpu, unsigned int subject, size_t place)
{
	return cpus[cpu].subject == subject && is_below(places[place].level, cpus[cpu].level)
		       ? models[subject].leaves[place]
		       : 0;
}

static void judge(void)
{
	for (unsigned int cpu = 0; cpu < HOST_CPUS; cpu++) {
		unsigned int s = cpus[cpu].subject;

		EXPECT_EQ(host.cpus[cpu].asid, (uint16_t)subjects[s].space);
		for (size_t p = 0; p < PLACES; p++) {
			uint64_t seen = translate(host.cpus[cpu].root, places[p].address);

			for (unsigned int other = 0; other < PROCESSES; other++)
				EXPECT(!cpus[cpu].cached[other][p] ||
				       cpus[cpu].cached[other][p] == due(cpu, other, p));
			if (places[p].level && models[s].stage != ABSENT) {
				EXPECT_EQ(seen, due(cpu, s, p));
				cpus[cpu].cached[s][p] = seen;
				sightings += seen != 0;
			} else {
				EXPECT_EQ(seen, translate(subjects[s].root, places[p].address));
			}
		}
	}
}

static bool is_sealed(phys_t frame)
{
	for (size_t i = 0; i < PROCESSES * PLACES; i++) {
		if ((models[i / PLACES].leaves[i % PLACES] & MMU_OUTPUT) == frame)
			return true;
	}
	return false;
}

static void switch_level(struct model *model)
{
	uint64_t level = pick(LEVELS_USED + 1);
	uint64_t how = pick(3);
	uint64_t dropped = pick(2) ? pick(BIT(LEVELS_USED)) : 0;
	bool allowed = level == 0;

	for (uint64_t high = 1; level && level < LEVELS_USED && high < LEVELS_USED; high++) {
		allowed |= how == KEEL_ENTER_CLAIMED && high == level && model->claims[high];
		allowed |= how == KEEL_ENTER_BELOW && is_below(level, high) && model->claims[high];
		allowed |= how == KEEL_ENTER_LEASED && is_below(level, high) &&
			   host.now < model->lease_ends[high];
	}
	allowed &= model->stage == SEALED;
	EXPECT_EQ(enter(caller, level, how, dropped).status == KEEL_OK, allowed);
	if (!allowed)
		return;
	rises += level != 0;
	cpus[caller].level = (uint32_t)level;
	model->claims[level] += how != KEEL_ENTER_CLAIMED;
	for (size_t i = 0; i < LEVELS_USED; i++)
		model->claims[i] -= (dropped >> i & 1) && model->claims[i];
}

static bool may_edit(unsigned int subject, size_t place)
{
	return places[place].level && cpus[caller].subject == subject &&
	       is_below(places[place].level, cpus[caller].level);
}

static void add_page(unsigned int s, size_t p)
{
	phys_t frame = SEALABLE + PAGES(pick(SEALABLE_FRAMES));
	bool allowed = models[s].stage == FILLING ? places[p].level : may_edit(s, p);
	bool taken = allowed && !models[s].leaves[p] && !is_sealed(frame) && !*word_of(frame);

	EXPECT_EQ(
		seal_page(caller, subjects[s].space, places[p].address, page(frame, USER_RW)).value,
		taken);
	if (taken)
		models[s].leaves[p] = page(frame, USER_RW);
}

static void drop_page(unsigned int s, size_t p)
{
	uint64_t flushes = host.asid_flushes;
	phys_t frame = may_edit(s, p) ? models[s].leaves[p] & MMU_OUTPUT : 0;

	EXPECT_EQ(PAGES(step(caller, DROP_PAGE, subjects[s].space, places[p].address, 0).value),
		  frame);
	if (frame)
		models[s].leaves[p] = 0;
	for (unsigned int cpu = 0; cpu < HOST_CPUS && host.asid_flushes != flushes; cpu++)
		forget(cpu, (uint16_t)subjects[s].space);
}

/* Any entry of the kernel's on the way to a place. */
static void edit_table(unsigned int s, size_t p)
{
	unsigned int level = (unsigned int)pick(4);
	phys_t table = subjects[s].root;

	for (unsigned int above = 0; above < level; above++) {
		uint64_t link = peek(SLOT(table, places[p].address / mmu_span(above) % MMU_SLOTS));

		if (!mmu_is_table(link, above))
			return;
		table = link & MMU_OUTPUT;
	}

	phys_t slot = SLOT(table, places[p].address / mmu_span(level) % MMU_SLOTS);
	phys_t frame = pick(4) ? ORDINARY : SEALABLE + PAGES(pick(SEALABLE_FRAMES));
	uint64_t descriptors[] = {0, link_to(spare_tables[pick(COUNT_OF(spare_tables))]),
				  leaf(level == 3 ? frame : ORDINARY, level, USER_RW)};
	uint64_t descriptor = descriptors[level == 3 ? 2 * pick(2) : pick(3)];
	bool pinned = false;

	for (size_t z = 0; z < PLACES; z++)
		pinned |= places[z].level && places[z].address / mmu_span(level) ==
						     places[p].address / mmu_span(level);
	if (pinned && models[s].stage == ABSENT)
		return;

	uint64_t status =
		(descriptor || pick(2) ? on(caller, KEEL_CALL_SET_ENTRY, slot, descriptor, 0)
				       : on(caller, KEEL_CALL_CLEAR_ENTRIES, slot, 1, 0))
			.status;

	EXPECT_EQ(status == KEEL_SEALED_RANGE, pinned);
	EXPECT(status != KEEL_OK || !descriptor || !is_sealed(descriptor & MMU_OUTPUT));
}

static void open_lease(unsigned int s)
{
	uint32_t level = 1 + (uint32_t)pick(OWNER);
	uint32_t length = 1 + (uint32_t)pick(20);
	uint64_t end = host.now + (uint64_t)length * TICKS_PER_MS;
	struct keel_ticket ticket = ticket_for(caller, subjects[s].space, level, length);

	EXPECT(redeem(caller, subjects[1 - s].space, &ticket).status != KEEL_OK);
	OK(redeem(caller, subjects[s].space, &ticket));
	if (models[s].lease_ends[level] < end)
		models[s].lease_ends[level] = end;
}

static void next_stage(unsigned int s)
{
	bool busy = false;

	for (unsigned int cpu = 0; cpu < HOST_CPUS; cpu++)
		busy |= cpus[cpu].subject == s && cpus[cpu].level;
	if (models[s].stage == ABSENT) {
		OK(step(caller, BEGIN, subjects[s].space, subjects[s].record,
			buffer_with(caller, &good_layout, sizeof(good_layout))));
		models[s].stage = FILLING;
	} else if (models[s].stage == FILLING) {
		OK(step(caller, SEAL, subjects[s].space, 0, 0));
		models[s].stage = SEALED;
	} else if (busy) {
		REFUSED(KEEL_SPACE_IN_USE, step(caller, CLOSE, subjects[s].space, 0, 0));
	} else if (!pick(20)) {
		dismantle(caller, subjects[s].space);
		models[s] = (struct model){0};
	}
}

static void act(void)
{
	caller = (unsigned int)pick(HOST_CPUS);

	unsigned int own = cpus[caller].subject;
	unsigned int s = pick(4) ? own : 1 - own;
	uint64_t choice = pick(32);

	if (choice < 8) {
		switch_level(&models[own]);
	} else if (choice < 13) {
		add_page(s, pick(PLACES));
	} else if (choice < 15) {
		drop_page(s, pick(PLACES));
	} else if (choice < 26) {
		edit_table(s, pick(PLACES));
	} else if (choice == 26 && models[s].stage != ABSENT) {
		open_lease(s);
	} else if (choice == 27) {
		host.now += pick(10) * TICKS_PER_MS;
	} else if (choice == 28) {
		OK(on(caller, KEEL_CALL_SWITCH_SPACE, subjects[s].space, 0, 0));
		cpus[caller].subject = s;
		cpus[caller].level = 0;
	} else if (choice == 29 && !pick(4)) {
		step(caller, END_LEASES, subjects[s].space, 0, 0);
		memset(models[s].lease_ends, 0, sizeof(models[s].lease_ends));
	} else if (choice == 30) {
		next_stage(own);
	}
}

void model_start(void)
{
	boot_with(KEEL_AUTHORITY_DOMAIN);
	host.flush_here = flush_here;
	memset(models, 0, sizeof(models));
	memset(cpus, 0, sizeof(cpus));
	for (unsigned int cpu = 0; cpu < HOST_CPUS; cpu++)
		cpus[cpu].subject = cpu % PROCESSES;
	for (unsigned int i = 0; i < COUNT_OF(spare_tables); i++)
		spare_tables[i] = take_frame(KEEL_TABLE_USER(1 + i % 3));
}

void model_step(struct choices *given)
{
	choices = given;
	act();
	judge();
}
