// SPDX-License-Identifier: BSD-3-Clause
/* No test here flushes for itself: the oracle sees any stale entry that the monitor leaves. */
#include "kernel.h"
#include "oracle.h"
#include "pool.h"

static bool is_writable(phys_t frame, unsigned int level)
{
	return !(peek(kernel_slot(LINEAR(frame), level)) & MMU_RO);
}

TEST(pool_grows_and_shrinks_by_blocks)
{
	boot();
	OK(grow(HIGH_BLOCK, MMU_SLOTS));
	EXPECT(!is_writable(HIGH_BLOCK, 2));
	EXPECT(is_writable(HIGH_BLOCK + BLOCK, 2));
	OK(retype(HIGH_BLOCK + PAGES(511), KEEL_TABLE_USER(3)));
	REFUSED(KEEL_FRAME_IN_USE, shrink(HIGH_BLOCK, MMU_SLOTS));
	OK(retype(HIGH_BLOCK + PAGES(511), KEEL_TABLE_NONE));
	REFUSED(KEEL_BAD_ARGUMENT, shrink(HIGH_BLOCK, 511));
	OK(shrink(HIGH_BLOCK, MMU_SLOTS));
	EXPECT(is_writable(HIGH_BLOCK, 2));
	EXPECT_EQ(*word_of(HIGH_BLOCK + PAGES(511)), 0);
	OK(shrink(POOL, MMU_SLOTS));
}

TEST(the_vaults_frames_are_read_only_for_good)
{
	boot();

	struct cpu *cpu = &host.cpus[0].core;
	phys_t slot = new_process().table[3];

	OK(set_entry(slot, page(HIGH_BLOCK + PAGES(7), USER_RW)));
	EXPECT_EQ(pool_give_to_vault(cpu, HIGH_BLOCK), KEEL_FRAME_IN_USE);
	OK(set_entry(slot, 0));
	EXPECT_EQ(pool_give_to_vault(cpu, POOL), KEEL_FRAME_IN_USE);
	EXPECT_EQ(pool_give_to_vault(cpu, HIGH_BLOCK + PAGES(1)), KEEL_BAD_ARGUMENT);
	EXPECT_EQ(pool_give_to_vault(cpu, HIGH_BLOCK), KEEL_OK);
	EXPECT(!is_writable(HIGH_BLOCK, 2));

	REFUSED(KEEL_VAULT_ACCESS, set_entry(slot, page(HIGH_BLOCK, USER_RW)));
	REFUSED(KEEL_VAULT_ACCESS, set_entry(slot, page(HIGH_BLOCK, USER_RW | MMU_RO | UNCACHED)));
	OK(set_entry(slot, page(HIGH_BLOCK, USER_RW | MMU_RO)));
	REFUSED(KEEL_VAULT_ACCESS, set_entry(slot, page(HIGH_BLOCK, USER_RW)));
	REFUSED(KEEL_VAULT_ACCESS,
		set_entry(kernel_slot(VMALLOC + PAGES(3), 3), page(HIGH_BLOCK, KERNEL_RW)));
	REFUSED(KEEL_FRAME_IN_USE, shrink(HIGH_BLOCK, MMU_SLOTS));
	REFUSED(KEEL_FRAME_IN_USE, grow(HIGH_BLOCK, MMU_SLOTS));
	REFUSED(KEEL_NOT_A_TABLE, retype(HIGH_BLOCK, KEEL_TABLE_USER(3)));
}

TEST(pool_grows_and_shrinks_by_pages)
{
	boot();
	OK(grow(DATA + PAGES(1), 3));
	OK(shrink(DATA + PAGES(2), 1));
	for (size_t i = 0; i < 5; i++)
		EXPECT_EQ(is_writable(DATA + PAGES(i), 3), i % 2 == 0);
	OK(grow(ODD_BANK, (RAM_END - ODD_BANK) / PAGES(1)));
}

TEST(pool_range_is_in_the_linear_map_and_within_one_block)
{
	static const struct {
		phys_t first;
		uint64_t count;
	} ranges[] = {
		{DATA + 8, 1},
		{DATA, 0},
		{DATA, UINT64_MAX},
		{DATA, BIT(52) + 1},
		{MIXED_BLOCK - PAGES(1), 2},
		{LOW_BLOCK, 1},
		{LOW_BLOCK + PAGES(1), MMU_SLOTS},
		{LOW_BLOCK, 2 * MMU_SLOTS},
		{UNMAPPED_DATA - PAGES(1), 2},
		{RAM_END - PAGES(1), 2},
		{OWN, 1},
		{HOLE, MMU_SLOTS},
		{UART, 1},
		{DATA + BIT(48), 1},
	};

	boot();
	for (size_t i = 0; i < COUNT_OF(ranges); i++) {
		REFUSED(KEEL_BAD_ARGUMENT, grow(ranges[i].first, ranges[i].count));
		REFUSED(KEEL_BAD_ARGUMENT, shrink(ranges[i].first, ranges[i].count));
	}
}

TEST(only_unmapped_data_joins_the_pool)
{
	const phys_t taken[] = {TEXT, RODATA, KERNEL_ROOT, KERNEL_DATA, EARLY_POOL, VMALLOC_FRAME};

	boot();

	struct process process = new_process();

	for (size_t i = 0; i < COUNT_OF(taken); i++)
		REFUSED(KEEL_FRAME_IN_USE, grow(taken[i], 1));
	REFUSED(KEEL_FRAME_IN_USE, grow(POOL, MMU_SLOTS));
	OK(set_entry(process.table[3], page(LOW_BLOCK + PAGES(511), USER_RW)));
	REFUSED(KEEL_FRAME_IN_USE, grow(LOW_BLOCK, MMU_SLOTS));
	/* A table that is unlinked can be linked again, so its leaves still count. */
	OK(set_entry(process.table[2], 0));
	REFUSED(KEEL_FRAME_IN_USE, grow(LOW_BLOCK, MMU_SLOTS));
	OK(set_entry(process.table[3], 0));
	OK(grow(LOW_BLOCK, MMU_SLOTS));
}

TEST(only_free_frames_leave_the_pool)
{
	const phys_t others[] = {TEXT, RODATA, PUBLISHED, KERNEL_ROOT, EARLY_POOL, DATA};

	boot();
	for (size_t i = 0; i < COUNT_OF(others); i++)
		REFUSED(KEEL_FRAME_IN_USE, shrink(others[i], 1));
}

/* Such a leaf stays the kernel's to edit, so the pool must not rely on it. */
TEST(leaf_that_imitates_the_linear_map_is_not_trusted)
{
	boot_to_seal();
	kernel_map(LINEAR(HIGH_BLOCK), 2, 0);
	kernel_map(LINEAR(HIGH_BLOCK + BLOCK), 2, 0);
	OK(grow(HIGH_BLOCK, MMU_SLOTS));
	kernel_lock();
	REFUSED(KEEL_BAD_ARGUMENT, shrink(HIGH_BLOCK, MMU_SLOTS));
	OK(set_entry(kernel_slot(LINEAR(HIGH_BLOCK + BLOCK), 2),
		     block(HIGH_BLOCK + BLOCK, KERNEL_RW)));
	REFUSED(KEEL_BAD_ARGUMENT, grow(HIGH_BLOCK + BLOCK, MMU_SLOTS));
}

TEST(pool_edits_no_leaf_for_another_frame)
{
	boot_to_seal();
	kernel_map(LINEAR(DATA), 3, page(DATA + PAGES(1), KERNEL_RW));
	kernel_map(LINEAR(LOW_BLOCK), 2, block(LOW_BLOCK, KERNEL_RW) & ~MMU_VALID);
	kernel_lock();
	REFUSED(KEEL_BAD_ARGUMENT, grow(DATA, 1));
	REFUSED(KEEL_BAD_ARGUMENT, split(LOW_BLOCK));
}

TEST(ram_with_no_linear_tables_stays_out_of_the_pool)
{
	boot_to_seal();
	kernel_map(LINEAR(HIGH_BLOCK), 1, 0);
	kernel_lock();
	REFUSED(KEEL_BAD_ARGUMENT, grow(HIGH_BLOCK, MMU_SLOTS));
}

static void map_the_joining_frame(void)
{
	oracle_check();
	REFUSED(KEEL_TABLE_ACCESS,
		call_unwatched(1, KEEL_CALL_SET_ENTRY, kernel_slot(VMALLOC + PAGES(8), 3),
			       page(DATA, KERNEL_RW)));
	REFUSED(KEEL_NOT_A_TABLE,
		call_unwatched(1, KEEL_CALL_RETYPE_TABLE, DATA, KEEL_TABLE_USER(3)));
}

TEST(frame_is_claimed_before_the_flush_and_usable_only_after)
{
	boot();
	host.interleave = map_the_joining_frame;
	OK(monitor_call(KEEL_CALL_GROW_POOL, DATA, 1, 0, monitor.cpus[0]));
	EXPECT_EQ(shared_log()->refusals, 2);
	oracle_check();
}

TEST(new_table_starts_empty)
{
	boot();

	phys_t table = new_table(KEEL_TABLE_USER(3));

	for (size_t i = 0; i < MMU_SLOTS; i++)
		EXPECT_EQ(peek(SLOT(table, i)), 0);
	EXPECT_EQ(host.tlb_flushes, 1); /* the lock's */
}

TEST(retype_takes_a_pool_frame_and_a_known_kind)
{
	const phys_t others[] = {DATA, TEXT, EMPTY_ROOT, OWN, HOLE, UART};

	boot();
	for (uint64_t kind = 1; kind < 0x20; kind++) {
		bool known = kind >= 0x10 && kind < 0x18 && kind != KEEL_TABLE_KERNEL(0);

		EXPECT_EQ(retype(POOL, kind).status, known ? KEEL_OK : KEEL_BAD_ARGUMENT);
	}
	REFUSED(KEEL_BAD_ARGUMENT, retype(POOL, BIT(32) | KEEL_TABLE_USER(3)));
	REFUSED(KEEL_BAD_ARGUMENT, retype(POOL + 8, KEEL_TABLE_USER(3)));
	for (size_t i = 0; i < COUNT_OF(others); i++)
		REFUSED(KEEL_NOT_A_TABLE, retype(others[i], KEEL_TABLE_USER(3)));
}

TEST(table_keeps_its_type_while_linked_or_not_empty)
{
	boot();

	struct process process = new_process();
	phys_t table = process.table[3];

	REFUSED(KEEL_TABLE_IN_USE, retype(KERNEL_ROOT, KEEL_TABLE_NONE));
	REFUSED(KEEL_TABLE_IN_USE, retype(table, KEEL_TABLE_NONE));
	OK(set_entry(process.table[2], 0));
	for (size_t i = 0; i < MMU_SLOTS; i += 511) {
		OK(set_entry(SLOT(table, i), page(DATA, USER_RW)));
		REFUSED(KEEL_TABLE_IN_USE, retype(table, KEEL_TABLE_USER(2)));
		OK(set_entry(SLOT(table, i), ~MMU_VALID));
	}
	OK(retype(table, KEEL_TABLE_NONE));
}

/* Leaves a link to DATA in the TLB alone. */
static void boot_with_stale_link(void)
{
	boot();

	phys_t slot = SLOT(new_process().table[1], 1);

	OK(grow(DATA, 1));
	OK(retype(DATA, KEEL_TABLE_USER(2)));
	OK(set_entry(slot, link_to(DATA)));
	OK(set_entry(slot, 0));
}

TEST(stale_link_is_gone_before_a_table_changes_level)
{
	boot_with_stale_link();
	OK(retype(DATA, KEEL_TABLE_USER(3)));
	boot_with_stale_link();
	OK(retype(DATA, KEEL_TABLE_NONE));
	OK(retype(DATA, KEEL_TABLE_NONE));
	OK(retype(DATA, KEEL_TABLE_USER(3)));
}

TEST(stale_link_is_gone_before_a_table_becomes_writable)
{
	boot_with_stale_link();
	OK(retype(DATA, KEEL_TABLE_NONE));
	OK(shrink(DATA, 1));
}

TEST(split_maps_the_same_frames_and_lets_the_pool_take_single_ones)
{
	phys_t table = HIGH_BLOCK + PAGES(7);

	boot();
	OK(split(table));
	for (phys_t frame = HIGH_BLOCK; frame < HIGH_BLOCK + BLOCK; frame += PAGES(1)) {
		EXPECT_EQ(peek(kernel_slot(LINEAR(frame), 3)),
			  page(frame, KERNEL_RW | (frame == table ? MMU_RO : 0)));
	}
	OK(grow(HIGH_BLOCK, 1));
	OK(shrink(HIGH_BLOCK, 1));
	REFUSED(KEEL_PINNED_ENTRY, set_entry(table, 0));
	REFUSED(KEEL_TABLE_IN_USE, retype(table, KEEL_TABLE_NONE));
	REFUSED(KEEL_TABLE_IN_USE, set_entry(kernel_slot(VMALLOC + BLOCK, 2), link_to(table)));
}

TEST(split_takes_an_unmapped_frame_of_a_block)
{
	boot();
	OK(set_entry(new_process().table[3], page(LOW_BLOCK, USER_RW)));
	REFUSED(KEEL_FRAME_IN_USE, split(LOW_BLOCK));
	REFUSED(KEEL_BAD_ARGUMENT, split(DATA));
	REFUSED(KEEL_BAD_ARGUMENT, split(HOLE));
	REFUSED(KEEL_BAD_ARGUMENT, split(HIGH_BLOCK + 8));
	OK(split(LOW_BLOCK + PAGES(1)));
	REFUSED(KEEL_BAD_ARGUMENT, split(LOW_BLOCK + PAGES(2)));
}

TEST(split_of_a_pool_block_lets_its_free_frames_leave)
{
	phys_t kept = HIGH_BLOCK, table = HIGH_BLOCK + PAGES(1), rest = HIGH_BLOCK + PAGES(2);

	boot();

	phys_t slot = SLOT(new_process().table[1], 1);

	OK(grow(HIGH_BLOCK, MMU_SLOTS));
	OK(retype(kept, KEEL_TABLE_USER(3)));
	OK(retype(table, KEEL_TABLE_USER(2)));
	OK(set_entry(slot, link_to(table)));
	OK(set_entry(slot, 0)); /* the TLB keeps the link */
	REFUSED(KEEL_FRAME_IN_USE, split(table));
	OK(retype(table, KEEL_TABLE_NONE));
	OK(split(table));
	REFUSED(KEEL_FRAME_IN_USE, shrink(kept, 1));
	REFUSED(KEEL_FRAME_IN_USE, shrink(table, 1));
	OK(shrink(rest, MMU_SLOTS - 2));
	for (phys_t frame = HIGH_BLOCK; frame < HIGH_BLOCK + BLOCK; frame += PAGES(1)) {
		EXPECT_EQ(peek(kernel_slot(LINEAR(frame), 3)),
			  page(frame, KERNEL_RW | (frame < rest ? MMU_RO : 0)));
	}
}

static void expect_block_broken(void)
{
	EXPECT_EQ(peek(kernel_slot(LINEAR(HIGH_BLOCK), 2)), 0);
	EXPECT_EQ(peek(HIGH_BLOCK), 0);
}

TEST(split_breaks_the_block_before_it_flushes_or_writes_the_table)
{
	boot();
	host.interleave = expect_block_broken;
	OK(split(HIGH_BLOCK));
	EXPECT_EQ(host.tlb_flushes, 2);
}

TEST(freeing_a_table_puts_off_the_flush)
{
	boot();
	OK(retype(new_table(KEEL_TABLE_USER(3)), KEEL_TABLE_NONE));
	EXPECT_EQ(host.tlb_flushes, 1); /* the lock's */
}

/* The count's low bits, where a type would be, are all zero. */
TEST(a_frame_with_256_mappings_stays_out_of_the_pool)
{
	boot();

	phys_t table = new_process().table[3];

	for (size_t i = 0; i < 256; i++)
		put_update(LIST, i, 8 * i, page(DATA, USER_RW));
	OK(set_entries(table, LIST, 256));
	REFUSED(KEEL_FRAME_IN_USE, grow(DATA, 1));
}

static void grow_by_a_block(void)
{
	grow(LOW_BLOCK, MMU_SLOTS);
}

TEST(a_linear_map_table_that_has_lost_its_type_stops_the_machine)
{
	boot();
	*word_of(kernel_slot(LINEAR(LOW_BLOCK), 2)) = 0;
	expect_stop(grow_by_a_block, "wrong type");
}
