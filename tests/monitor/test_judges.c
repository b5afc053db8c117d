// SPDX-License-Identifier: BSD-3-Clause
/* The audit and the oracle judge the other tests, so each must be shown to notice damage. */
#include <string.h>

#include "frame.h"
#include "kernel.h"
#include "oracle.h"
#include "space.h"
#include "tlb.h"

static uint64_t ask(enum keel_test question)
{
	return OK(call_unwatched(0, KEEL_CALL_TEST, question, 0));
}

TEST(audit_counts_the_pool_the_tables_and_the_spaces)
{
	boot();

	uint64_t tables = ask(KEEL_TEST_COUNT_TABLES);

	EXPECT_EQ(ask(KEEL_TEST_COUNT_POOL), EARLY_POOL_FRAMES + MMU_SLOTS);
	EXPECT_EQ(ask(KEEL_TEST_COUNT_SPACES), 0);
	new_process();
	OK(grow(DATA, 3));
	EXPECT_EQ(ask(KEEL_TEST_COUNT_TABLES), tables + 4);
	EXPECT_EQ(ask(KEEL_TEST_COUNT_POOL), EARLY_POOL_FRAMES + MMU_SLOTS + 3);
	EXPECT_EQ(ask(KEEL_TEST_COUNT_SPACES), 1);
	REFUSED(KEEL_BAD_ARGUMENT, call(KEEL_CALL_TEST, 99, 0, 0));
}

static void expect_audit_objects(void)
{
	uint64_t before = state_digest();

	EXPECT(ask(KEEL_TEST_AUDIT) > 0);
	EXPECT_EQ(state_digest(), before);
}

static void audit_with_word(uint32_t *word, uint32_t planted)
{
	uint32_t right = *word;

	*word = planted;
	expect_audit_objects();
	*word = right;
	EXPECT_EQ(ask(KEEL_TEST_AUDIT), 0);
}

static void audit_with_entry(phys_t slot, uint64_t planted)
{
	uint64_t right = peek(slot);

	poke(slot, planted);
	expect_audit_objects();
	poke(slot, right);
	EXPECT_EQ(ask(KEEL_TEST_AUDIT), 0);
}

TEST(audit_finds_planted_disagreements)
{
	boot();

	struct process process = new_process();
	phys_t pages = process.table[3];
	phys_t unlinked = new_table(KEEL_TABLE_USER(3));
	uint32_t *space = &monitor.spaces[process.space & SPACE_ASID].state;

	OK(set_entry(pages, page(DATA, USER_RW)));
	audit_with_word(word_of(DATA), 0);
	audit_with_word(word_of(DATA), 2);
	audit_with_word(word_of(DATA), FRAME_FREE);
	audit_with_word(word_of(pages), *word_of(pages) & ~FRAME_LINKED);
	audit_with_word(word_of(pages), *word_of(pages) | FRAME_BUSY);
	audit_with_word(word_of(unlinked), *word_of(unlinked) | FRAME_LINKED);
	audit_with_word(space, *space - 1);
	audit_with_word(space, *space & ~SPACE_LIVE);
	audit_with_entry(pages, page(DATA, USER_RW & ~MMU_PXN));
	audit_with_entry(unlinked, page(DATA, USER_RW));
	audit_with_entry(SLOT(pages, 1), page(OWN, USER_CODE));
	audit_with_entry(SLOT(pages, 1), page(TEXT, USER_CODE));
	audit_with_entry(SLOT(process.table[2], 1), link_to(pages));
	audit_with_entry(SLOT(process.table[2], 1), link_to(DATA));
	audit_with_entry(kernel_slot(LINEAR(POOL), 2), block(POOL, KERNEL_RW));
	audit_with_entry(kernel_slot(LINEAR(POOL), 2), block(POOL, KERNEL_RW | MMU_RO | UNCACHED));
}

static void expect_verdict(const char *rule)
{
	const char *verdict = oracle_verdict();

	if (!verdict || strncmp(verdict, rule, strlen(rule)) != 0)
		test_fail("the oracle says \"%s\", not %s", verdict ? verdict : "", rule);
}

/* The damage outlasts its repair, until a flush. */
static void oracle_with_entry(phys_t slot, uint64_t planted, const char *rule)
{
	uint64_t right = peek(slot);

	poke(slot, planted);
	expect_verdict(rule);
	poke(slot, right);
	expect_verdict(rule);
	tlb_drop_all();
	oracle_check();
}

TEST(oracle_finds_each_rule_broken)
{
	boot();

	struct process process = new_process();
	phys_t user = process.table[3];
	phys_t kernel = kernel_slot(VMALLOC + PAGES(8), 3);

	oracle_with_entry(user, page(OWN, USER_CODE), "R1");
	oracle_with_entry(SLOT(process.table[2], 1), block(HOLE, USER_RW), "R1");
	oracle_with_entry(kernel, page(user, KERNEL_RW), "R2");
	oracle_with_entry(kernel, page(user, KERNEL_RW | MMU_RO | UNCACHED), "R2");
	oracle_with_entry(SLOT(process.table[2], 1), link_to(DATA), "R2");
	oracle_with_entry(SLOT(process.table[1], 1), link_to(user), "R2");
	oracle_with_entry(user, page(DATA, USER_RW & ~MMU_NG), "R3");
	oracle_with_entry(kernel, page(RODATA, KERNEL_RW), "R4");
	oracle_with_entry(kernel, page(DATA, KERNEL_CODE), "R4");
	oracle_with_entry(kernel_slot(IN_IMAGE(RODATA), 3), page(DATA, KERNEL_RW), "R4");
	oracle_with_entry(user, page(DATA, USER_CODE & ~MMU_PXN), "R5");
	oracle_with_entry(user, page(RODATA, USER_CODE), "R5");
	poke(kernel_slot(TEXT_ADDRESS, 3), 0);
	expect_verdict("R4");
	host.cpus[0].asid++;
	expect_verdict("R3");
}
