// SPDX-License-Identifier: BSD-3-Clause
#include "kernel.h"

static phys_t boot_with_full_table(void)
{
	boot();

	phys_t table = new_process().table[3];

	for (size_t i = 0; i < KEEL_UPDATES_MAX; i++)
		put_update(LIST, i, 8 * i, page(HIGH_BLOCK + PAGES(i), USER_RW));
	EXPECT_EQ(OK(set_entries(table, LIST, KEEL_UPDATES_MAX)), KEEL_UPDATES_MAX);
	return table;
}

TEST(batch_fills_a_table_and_a_range_clears_part_of_it)
{
	phys_t table = boot_with_full_table();

	EXPECT_EQ(OK(clear_entries(SLOT(table, 10), 20)), 20);
	for (size_t i = 0; i < MMU_SLOTS; i++) {
		bool kept = i < 10 || i >= 30;

		EXPECT_EQ(peek(SLOT(table, i)), kept ? page(HIGH_BLOCK + PAGES(i), USER_RW) : 0);
		EXPECT_EQ(*word_of(HIGH_BLOCK + PAGES(i)), kept);
	}
	EXPECT_EQ(OK(clear_entries(table, 0)), 0);
	EXPECT_EQ(OK(set_entries(table, LIST, 0)), 0);
	EXPECT_EQ(OK(clear_entries(table, MMU_SLOTS)), MMU_SLOTS);
}

TEST(batch_stops_at_the_refused_entry_and_names_it)
{
	phys_t table = boot_with_full_table();

	OK(clear_entries(table, 4));
	put_update(LIST, 2, 16, page(OWN, USER_RW));

	struct reply reply = set_entries(table, LIST, 4);

	REFUSED(KEEL_MONITOR_MEMORY, reply);
	EXPECT_EQ(reply.value, 2);
	EXPECT_EQ(last_refusal()->address, SLOT(table, 2));
	for (size_t i = 0; i < 4; i++)
		EXPECT_EQ(peek(SLOT(table, i)), i < 2 ? page(HIGH_BLOCK + PAGES(i), USER_RW) : 0);
}

TEST(batches_of_any_length_stop_at_any_place)
{
	phys_t table = boot_with_full_table();

	for (size_t count = 1; count < 12; count++) {
		for (size_t bad = 0; bad <= count; bad++) {
			OK(clear_entries(table, 12));
			for (size_t i = 0; i < 12; i++) {
				phys_t frame = i == bad ? PUBLISHED : HIGH_BLOCK + PAGES(i);

				EXPECT_EQ(*word_of(HIGH_BLOCK + PAGES(i)), 0);
				put_update(LIST, i, 8 * i, page(frame, USER_CODE));
			}
			EXPECT_EQ(OK(set_entries(table, LIST, count)), count);
			EXPECT_EQ(peek(SLOT(table, count)), 0);
			EXPECT_EQ(flip_entries(table, count, MMU_RO).value, bad);
			for (size_t i = 0; i < count; i++) {
				EXPECT_EQ(peek(SLOT(table, i)) & MMU_RO, i < bad ? 0 : MMU_RO);
				EXPECT_EQ(*word_of(HIGH_BLOCK + PAGES(i)), i != bad);
			}
			OK(clear_entries(table, count));
			put_update(LIST, bad, 8 * bad, page(OWN, USER_RW));
			EXPECT_EQ(set_entries(table, LIST, count).value, bad);
			EXPECT_EQ(peek(SLOT(table, bad)), 0);
		}
	}
}

TEST(range_stops_at_a_pinned_entry_and_names_it)
{
	boot();

	phys_t slot = kernel_slot(TEXT_ADDRESS, 2) - 16;

	OK(set_entry(slot, block(LOW_BLOCK, KERNEL_RW)));

	struct reply reply = clear_entries(slot, 4);

	REFUSED(KEEL_PINNED_ENTRY, reply);
	EXPECT_EQ(reply.value, 2);
	EXPECT_EQ(peek(slot), 0);
}

TEST(batch_offsets_stay_aligned_within_the_table)
{
	phys_t table = boot_with_full_table();

	put_update(LIST, 0, PAGES(1) + 8, 0);
	put_update(LIST, 1, UINT64_MAX, 0);
	OK(set_entries(table, LIST, 2));
	EXPECT_EQ(peek(SLOT(table, 1)), 0);
	EXPECT_EQ(peek(SLOT(table, 511)), 0);
}

TEST(batch_may_break_and_remake_one_slot)
{
	phys_t table = boot_with_full_table();

	put_update(LIST, 0, 0, 0);
	put_update(LIST, 1, 0, page(DATA, USER_RW));
	OK(set_entries(table, LIST, 2));
	EXPECT_EQ(*word_of(HIGH_BLOCK), 0);
	EXPECT_EQ(*word_of(DATA), 1);
}

TEST(batch_needs_a_table_and_a_bounded_count)
{
	phys_t table = boot_with_full_table();

	REFUSED(KEEL_BAD_ARGUMENT, set_entries(table + 8, LIST, 1));
	REFUSED(KEEL_BAD_ARGUMENT, set_entries(table, LIST, KEEL_UPDATES_MAX + 1));
	REFUSED(KEEL_BAD_ARGUMENT, set_entries(table, LIST, BIT(32) + 1));
	REFUSED(KEEL_NOT_A_TABLE, set_entries(DATA, LIST, 1));
	REFUSED(KEEL_NOT_A_TABLE, set_entries(UART, LIST, 1));
}

TEST(list_lies_wholly_in_ordinary_memory)
{
	const phys_t lists[] = {
		OWN,
		SECURE,
		HOLE,
		UART,
		UNMANAGED,
		POOL,
		LIST + 16,
		LIST + PAGES(1),
		ODD_BANK - PAGES(1), /* starts in a hole */
		RAM_END - PAGES(1),  /* ends past RAM */
		DATA,		     /* ends in the pool */
		-KEEL_LIST_SIZE,
	};
	phys_t table = boot_with_full_table();

	OK(grow(DATA + PAGES(1), 1));
	for (size_t i = 0; i < COUNT_OF(lists); i++)
		REFUSED(KEEL_BAD_ARGUMENT, set_entries(table, lists[i], 1));
}

TEST(range_never_runs_past_its_table)
{
	phys_t table = boot_with_full_table();

	REFUSED(KEEL_BAD_ARGUMENT, clear_entries(table, MMU_SLOTS + 1));
	REFUSED(KEEL_BAD_ARGUMENT, clear_entries(SLOT(table, 511), 2));
	REFUSED(KEEL_BAD_ARGUMENT, clear_entries(SLOT(table, 1), UINT64_MAX));
	REFUSED(KEEL_BAD_ARGUMENT, clear_entries(table, BIT(61)));
	REFUSED(KEEL_BAD_ARGUMENT, clear_entries(table + 4, 1));
	REFUSED(KEEL_NOT_A_TABLE, clear_entries(DATA, 1));
	OK(clear_entries(SLOT(table, 511), 1));
}

TEST(flip_changes_the_permissions_of_a_range)
{
	phys_t table = boot_with_full_table();

	EXPECT_EQ(OK(flip_entries(SLOT(table, 10), 20, MMU_RO | MMU_UXN)), 20);
	for (size_t i = 0; i < MMU_SLOTS; i++) {
		uint64_t attributes = i < 10 || i >= 30 ? USER_RW : USER_CODE;

		EXPECT_EQ(peek(SLOT(table, i)), page(HIGH_BLOCK + PAGES(i), attributes));
		EXPECT_EQ(*word_of(HIGH_BLOCK + PAGES(i)), 1);
	}
	OK(clear_entries(SLOT(table, 12), 1));
	EXPECT_EQ(OK(flip_entries(SLOT(table, 10), 20, MMU_RO | MMU_UXN)), 20);
	EXPECT_EQ(peek(SLOT(table, 12)) & MMU_VALID, 0);
	EXPECT_EQ(peek(SLOT(table, 29)), page(HIGH_BLOCK + PAGES(29), USER_RW));
}

TEST(flip_never_makes_a_published_page_writable)
{
	phys_t table = boot_with_full_table();

	OK(clear_entries(SLOT(table, 2), 1));
	OK(set_entry(SLOT(table, 2), page(PUBLISHED, USER_CODE)));

	struct reply reply = flip_entries(table, 4, MMU_RO);

	REFUSED(KEEL_CODE_ACCESS, reply);
	EXPECT_EQ(reply.value, 2);
	EXPECT_EQ(peek(SLOT(table, 2)), page(PUBLISHED, USER_CODE));
	EXPECT_EQ(peek(SLOT(table, 3)), page(HIGH_BLOCK + PAGES(3), USER_RW));
	REFUSED(KEEL_PINNED_ENTRY, flip_entries(kernel_slot(TEXT_ADDRESS, 3), 1, MMU_RO));
}

TEST(flip_takes_only_permission_bits_and_stays_in_its_table)
{
	const uint64_t allowed =
		MMU_EL0 | MMU_RO | MMU_AF | BIT(50) | BIT(51) | MMU_UXN | UINT64_C(0xf) << 55;
	phys_t table = boot_with_full_table();

	for (unsigned int bit = 0; bit < 64; bit++)
		EXPECT_EQ(flip_entries(table, 1, BIT(bit)).status,
			  allowed & BIT(bit) ? KEEL_OK : KEEL_BAD_ARGUMENT);
	REFUSED(KEEL_BAD_ARGUMENT, flip_entries(table, 1, 0));
	REFUSED(KEEL_BAD_ARGUMENT, flip_entries(SLOT(table, 511), 2, MMU_RO));
	REFUSED(KEEL_BAD_ARGUMENT, flip_entries(table + 4, 1, MMU_RO));
	REFUSED(KEEL_NOT_A_TABLE, flip_entries(DATA, 1, MMU_RO));
}

TEST(the_full_path_puts_each_entry_where_the_list_says)
{
	boot();

	phys_t table = new_table(KEEL_TABLE_KERNEL(3));

	put_update(LIST, 0, SLOT(0, 7), page(DATA, KERNEL_RW));
	OK(set_entries(table, LIST, 1));
	EXPECT(peek(SLOT(table, 7)) == page(DATA, KERNEL_RW) && !peek(table));
}
