// SPDX-License-Identifier: BSD-3-Clause
/* What one entry may hold. call() checks that each refusal here changes nothing. */
#include "frame.h"
#include "kernel.h"
#include "later.h"

#define FREE_VMALLOC (VMALLOC + PAGES(8))

static struct process boot_process(void)
{
	boot();
	return new_process();
}

TEST(pages_are_mapped_counted_and_unmapped)
{
	phys_t table = boot_process().table[3];

	OK(set_entry(SLOT(table, 0), page(DATA, USER_RW)));
	OK(set_entry(SLOT(table, 511), page(DATA, USER_CODE)));
	OK(set_entry(kernel_slot(FREE_VMALLOC, 3), page(DATA, KERNEL_RW)));
	EXPECT_EQ(peek(SLOT(table, 511)), page(DATA, USER_CODE));
	EXPECT_EQ(*word_of(DATA), 3);
	OK(set_entry(SLOT(table, 0), 0));
	OK(set_entry(SLOT(table, 511), 0));
	OK(set_entry(kernel_slot(FREE_VMALLOC, 3), 0));
	EXPECT_EQ(peek(SLOT(table, 511)), 0);
	EXPECT_EQ(*word_of(DATA), 0);
}

TEST(mapping_and_unmapping_cost_no_flush)
{
	struct process process = boot_process();
	uint64_t flushes = host.tlb_flushes + host.asid_flushes;

	OK(set_entry(process.table[3], page(DATA, USER_RW)));
	OK(set_entry(process.table[3], 0));
	OK(set_entry(process.table[2], 0));
	OK(set_entry(SLOT(process.table[2], 1), link_to(process.table[3])));
	EXPECT_EQ(host.tlb_flushes + host.asid_flushes, flushes);
}

TEST(invalid_entry_holds_anything_and_counts_nothing)
{
	phys_t slot = boot_process().table[3];
	uint64_t swapped = page(DATA, USER_RW) & ~MMU_VALID;

	OK(set_entry(slot, ~MMU_VALID));
	OK(set_entry(slot, page(DATA, USER_RW)));
	OK(set_entry(slot, swapped));
	EXPECT_EQ(peek(slot), swapped);
	OK(set_entry(slot, 0));
	EXPECT_EQ(*word_of(DATA), 0);
}

TEST(every_bank_and_ordinary_devices_can_be_mapped)
{
	const phys_t frames[] = {HOLE - PAGES(1), HIGH_BLOCK, ODD_BANK,	 RAM_END - PAGES(1),
				 UNMANAGED,	  HOLE,	      UART,	 RAM_START - PAGES(1),
				 RAM_END,	  0,	      MMU_OUTPUT};
	phys_t slot = boot_process().table[3];

	for (size_t i = 0; i < COUNT_OF(frames); i++) {
		OK(set_entry(slot, page(frames[i], USER_RW)));
		OK(set_entry(slot, page(frames[i], USER_RW | MMU_RO)));
		OK(set_entry(slot, 0));
	}
}

TEST(slot_is_aligned_and_in_a_table)
{
	const phys_t others[] = {
		DATA,		TEXT, EMPTY_ROOT, OWN,	   SECURE, POOL + PAGES(99),
		UINT64_MAX - 7, HOLE, UART,	  RAM_END, 0};
	phys_t table = boot_process().table[3];

	for (uint64_t offset = 1; offset < 8; offset++)
		REFUSED(KEEL_BAD_ARGUMENT, set_entry(SLOT(table, 511) + offset, 0));
	for (size_t i = 0; i < COUNT_OF(others); i++)
		REFUSED(KEEL_NOT_A_TABLE, set_entry(others[i], 0));
	REFUSED(KEEL_NOT_A_TABLE, set_entry(table + BIT(44), 0));
	/* A count that looks like a table's type. */
	*word_of(DATA) = KEEL_TABLE_USER(3);
	REFUSED(KEEL_NOT_A_TABLE, set_entry(DATA, 0));
}

TEST(protected_frames_get_no_new_mapping)
{
	static const struct {
		phys_t frame;
		enum keel_status in_kernel;
		enum keel_status in_user;
	} cases[] = {
		{OWN, KEEL_MONITOR_MEMORY, KEEL_MONITOR_MEMORY},
		{SECURE - PAGES(1), KEEL_MONITOR_MEMORY, KEEL_MONITOR_MEMORY},
		{SECURE, KEEL_DENIED_MEMORY, KEEL_DENIED_MEMORY},
		{DENIED_DEVICE, KEEL_DENIED_MEMORY, KEEL_DENIED_MEMORY},
		{DENIED_IN_HOLE, KEEL_DENIED_MEMORY, KEEL_DENIED_MEMORY},
		{POOL, KEEL_TABLE_ACCESS, KEEL_USER_ACCESS},
		{POOL + PAGES(511), KEEL_TABLE_ACCESS, KEEL_USER_ACCESS},
		{KERNEL_ROOT, KEEL_TABLE_ACCESS, KEEL_USER_ACCESS},
		{TEXT, KEEL_CODE_ACCESS, KEEL_USER_ACCESS},
		{RODATA_END - PAGES(1), KEEL_CODE_ACCESS, KEEL_USER_ACCESS},
		{SHARED, KEEL_CODE_ACCESS, KEEL_USER_ACCESS},
		{EMPTY_ROOT, KEEL_CODE_ACCESS, KEEL_USER_ACCESS},
	};
	phys_t user = boot_process().table[3];
	phys_t kernel = kernel_slot(FREE_VMALLOC, 3);

	for (size_t i = 0; i < 2 * COUNT_OF(cases); i++) {
		uint64_t bits = cases[i / 2].frame | (i % 2 ? MMU_RO : 0);

		REFUSED(cases[i / 2].in_kernel, set_entry(kernel, page(bits, KERNEL_RW)));
		REFUSED(cases[i / 2].in_user, set_entry(user, page(bits, USER_RW)));
	}
}

TEST(published_pages_are_mapped_read_only_and_cached)
{
	phys_t slot = boot_process().table[3];

	REFUSED(KEEL_CODE_ACCESS, set_entry(slot, page(PUBLISHED, USER_RW)));
	REFUSED(KEEL_CODE_ACCESS, set_entry(slot, page(PUBLISHED, USER_CODE | UNCACHED)));
	REFUSED(KEEL_CODE_ACCESS,
		set_entry(kernel_slot(FREE_VMALLOC, 3), page(PUBLISHED, KERNEL_RW | MMU_RO)));
	OK(set_entry(slot, page(PUBLISHED, USER_CODE)));
	REFUSED(KEEL_CODE_ACCESS, set_entry(slot, page(PUBLISHED, USER_CODE & ~MMU_RO)));
	OK(set_entry(slot, page(PUBLISHED, USER_CODE | MMU_UXN)));
	OK(set_entry(slot, 0));
	EXPECT_EQ(*word_of(PUBLISHED), FRAME_PUBLISHED);
}

/* What is refused in a new entry is refused as a change to a live one too. */
static void expect_never(phys_t slot, uint64_t good, uint64_t flipped, enum keel_status status)
{
	REFUSED(status, set_entry(slot, good ^ flipped));
	OK(set_entry(slot, good));
	REFUSED(flipped == MMU_NG ? KEEL_LIVE_ENTRY : status, set_entry(slot, good ^ flipped));
	OK(set_entry(slot, 0));
}

TEST(user_leaves_are_private_and_not_kernel_code)
{
	struct process process = boot_process();

	for (unsigned int level = 2; level <= 3; level++) {
		phys_t slot = SLOT(process.table[level], 1);

		expect_never(slot, leaf(LOW_BLOCK, level, USER_CODE), MMU_PXN, KEEL_USER_CODE);
		expect_never(slot, leaf(LOW_BLOCK, level, USER_RW), MMU_NG, KEEL_GLOBAL_USER_ENTRY);
	}
}

TEST(kernel_leaves_are_not_code_and_not_for_users)
{
	boot();
	for (unsigned int level = 2; level <= 3; level++) {
		phys_t slot = kernel_slot(VMALLOC + 8 * mmu_span(level), level);
		uint64_t good = leaf(LOW_BLOCK, level, KERNEL_RW | MMU_RO);

		expect_never(slot, good, MMU_PXN, KEEL_NEW_CODE);
		expect_never(slot, good, MMU_EL0, KEEL_USER_ACCESS);
		expect_never(slot, good, MMU_UXN, KEEL_USER_ACCESS);
	}
	REFUSED(KEEL_NEW_CODE, set_entry(kernel_slot(FREE_VMALLOC, 3), page(TEXT, KERNEL_CODE)));
}

TEST(unknown_leaf_bits_are_refused)
{
	const uint64_t unknown[] = {MMU_CONTIGUOUS, BIT(5),  BIT(48), BIT(49), BIT(59),
				    BIT(60),	    BIT(61), BIT(62), BIT(63)};
	struct process process = boot_process();

	for (size_t i = 0; i < 2 * COUNT_OF(unknown); i++) {
		unsigned int level = 2 + i % 2;

		REFUSED(KEEL_UNKNOWN_BITS,
			set_entry(SLOT(process.table[level], 16),
				  leaf(LOW_BLOCK, level, USER_RW | unknown[i / 2])));
	}
	for (unsigned int bit = 12; bit < 21; bit++)
		REFUSED(KEEL_UNKNOWN_BITS,
			set_entry(SLOT(process.table[2], 1), block(LOW_BLOCK | BIT(bit), USER_RW)));
}

TEST(every_leaf_is_inner_shareable)
{
	struct process process = boot_process();

	for (uint64_t sharing = 0; sharing < MMU_SHARED; sharing += BIT(8)) {
		for (unsigned int level = 2; level <= 3; level++) {
			uint64_t frame = LOW_BLOCK | sharing;

			REFUSED(KEEL_UNKNOWN_BITS,
				set_entry(SLOT(process.table[level], 1),
					  leaf(frame, level, USER_RW & ~MMU_SHARED)));
			REFUSED(KEEL_UNKNOWN_BITS,
				set_entry(kernel_slot(VMALLOC + 8 * mmu_span(level), level),
					  leaf(frame, level, KERNEL_RW & ~MMU_SHARED)));
		}
	}
}

TEST(blocks_exist_at_one_level_only)
{
	struct process process = boot_process();

	for (unsigned int level = 0; level < 4; level++) {
		EXPECT_EQ(set_entry(SLOT(process.table[level], 1), block(0, USER_RW)).status,
			  level == 2 ? KEEL_OK : KEEL_UNKNOWN_BITS);
	}
}

TEST(live_leaf_changes_only_its_permissions)
{
	const uint64_t harmless = MMU_EL0 | MMU_RO | MMU_AF | MMU_UXN | BIT(50) | BIT(51) |
				  BIT(55) | BIT(56) | BIT(57) | BIT(58);
	phys_t slot = boot_process().table[3];
	uint64_t live = page(DATA, USER_RW);

	OK(set_entry(slot, live));
	for (unsigned int bit = 1; bit < 64; bit++) {
		if (BIT(bit) & harmless) {
			OK(set_entry(slot, live ^ BIT(bit)));
			EXPECT_EQ(peek(slot), live ^ BIT(bit));
			OK(set_entry(slot, live));
		} else if (BIT(bit) != MMU_PXN) {
			REFUSED(KEEL_LIVE_ENTRY, set_entry(slot, live ^ BIT(bit)));
		}
	}
	EXPECT_EQ(*word_of(DATA), 1);
}

TEST(block_counts_every_frame)
{
	phys_t slot = SLOT(boot_process().table[2], 1);

	OK(set_entry(slot, block(HIGH_BLOCK, USER_RW)));
	OK(set_entry(slot, block(HIGH_BLOCK, USER_RW | MMU_RO)));
	for (size_t i = 0; i <= MMU_SLOTS; i++)
		EXPECT_EQ(*word_of(HIGH_BLOCK + PAGES(i)), i < MMU_SLOTS);
	OK(set_entry(slot, 0));
	EXPECT_EQ(*word_of(HIGH_BLOCK + PAGES(511)), 0);
}

TEST(block_is_checked_to_its_last_frame_and_rolled_back)
{
	phys_t slot = SLOT(boot_process().table[2], 1);

	OK(split(LOW_BLOCK + PAGES(511)));
	REFUSED(KEEL_USER_ACCESS, set_entry(slot, block(LOW_BLOCK, USER_RW)));
	REFUSED(KEEL_TABLE_ACCESS,
		set_entry(kernel_slot(VMALLOC + BLOCK, 2), block(LOW_BLOCK, KERNEL_RW)));
	REFUSED(KEEL_MONITOR_MEMORY, set_entry(slot, block(MIXED_BLOCK, USER_RW)));
	REFUSED(KEEL_DENIED_MEMORY, set_entry(slot, block(DENIED_DEVICE - PAGES(511), USER_RW)));
	REFUSED(KEEL_DENIED_MEMORY, set_entry(slot, block(HOLE, USER_RW)));
}

TEST(block_may_run_past_the_end_of_ram)
{
	phys_t slot = SLOT(boot_process().table[2], 1);

	OK(set_entry(slot, block(HIGH_BLOCK + 2 * BLOCK, USER_RW)));
	EXPECT_EQ(*word_of(RAM_END - PAGES(1)), 1);
	OK(set_entry(slot, 0));
}

TEST(count_never_wraps_into_a_type)
{
	struct process process = boot_process();
	phys_t frame = LOW_BLOCK + PAGES(300);

	*word_of(frame) = FRAME_TYPED - 2;
	OK(call_unwatched(0, KEEL_CALL_SET_ENTRY, process.table[3], page(frame, USER_RW)));
	REFUSED(KEEL_TOO_MANY_MAPPINGS, set_entry(SLOT(process.table[3], 1), page(frame, USER_RW)));
	REFUSED(KEEL_TOO_MANY_MAPPINGS,
		set_entry(SLOT(process.table[2], 1), block(LOW_BLOCK, USER_RW)));
	EXPECT_EQ(*word_of(frame), FRAME_TYPED - 1);
}

TEST(link_leads_one_level_down_in_its_own_half)
{
	phys_t tables[8];

	boot();
	for (unsigned int kind = 0; kind < 8; kind++)
		tables[kind] = kind == 4 ? KERNEL_ROOT : new_table(KEEL_TABLE_USER(0) + kind);
	/* This takes in a table that maps itself, and one that maps its parent. */
	for (unsigned int parent = 0; parent < 8; parent++) {
		for (unsigned int child = 0; child < 8 && parent % 4 != 3; child++) {
			EXPECT_EQ(
				set_entry(SLOT(tables[parent], 16 + child), link_to(tables[child]))
					.status,
				child == parent + 1 ? KEEL_OK : KEEL_NOT_A_TABLE);
		}
	}
	REFUSED(KEEL_USER_ACCESS, set_entry(tables[3], page(tables[3], USER_RW)));
}

TEST(link_leads_to_a_table)
{
	const phys_t others[] = {DATA, POOL + PAGES(99), TEXT, PUBLISHED, OWN, HOLE, UART};
	struct process process = boot_process();

	for (size_t i = 0; i < COUNT_OF(others); i++)
		REFUSED(KEEL_NOT_A_TABLE, set_entry(SLOT(process.table[2], 1), link_to(others[i])));
}

TEST(table_has_one_link_at_a_time)
{
	struct process process = boot_process();
	phys_t parent = process.table[2];

	REFUSED(KEEL_TABLE_IN_USE, set_entry(SLOT(parent, 1), link_to(process.table[3])));
	OK(set_entry(parent, link_to(process.table[3])));
	REFUSED(KEEL_LIVE_ENTRY, set_entry(parent, link_to(new_table(KEEL_TABLE_USER(3)))));
	REFUSED(KEEL_LIVE_ENTRY, set_entry(parent, link_to(process.table[3]) | MMU_RO));
	REFUSED(KEEL_LIVE_ENTRY, set_entry(parent, block(LOW_BLOCK, USER_RW)));
	OK(set_entry(parent, 0));
	OK(set_entry(SLOT(parent, 1), link_to(process.table[3])));
	OK(set_entry(parent, block(LOW_BLOCK, USER_RW)));
	REFUSED(KEEL_LIVE_ENTRY, set_entry(parent, page(LOW_BLOCK, USER_RW)));
}

TEST(unknown_link_bits_are_refused)
{
	phys_t slot = SLOT(boot_process().table[2], 1);
	uint64_t link = link_to(new_table(KEEL_TABLE_USER(3)));

	for (unsigned int bit = 2; bit < 64; bit++) {
		if (!(BIT(bit) & MMU_OUTPUT) && bit != 59 && bit != 60)
			REFUSED(KEEL_UNKNOWN_BITS, set_entry(slot, link | BIT(bit)));
	}
	OK(set_entry(slot, link | BIT(59) | BIT(60)));
}

TEST(image_and_every_kernel_link_are_pinned)
{
	const phys_t frames[] = {TEXT, RODATA, PUBLISHED, SHARED, KERNEL_ROOT};

	boot();
	for (size_t i = 0; i < 4 * COUNT_OF(frames); i++) {
		phys_t slot = kernel_slot(IN_IMAGE(frames[i / 4]), i % 4);

		REFUSED(KEEL_PINNED_ENTRY, set_entry(slot, 0));
		REFUSED(KEEL_PINNED_ENTRY, set_entry(slot, peek(slot) ^ MMU_RO));
		REFUSED(KEEL_PINNED_ENTRY, set_entry(slot, peek(slot) | MMU_PXN | BIT(59)));
	}
	REFUSED(KEEL_PINNED_ENTRY, set_entry(kernel_slot(VMALLOC, 2), 0));
	/* The kernel's data shares a table with its text, and is the kernel's to unmap. */
	OK(set_entry(kernel_slot(IN_IMAGE(KERNEL_DATA), 3), 0));
	OK(set_entry(kernel_slot(VMALLOC + PAGES(1), 3), 0));
}

TEST(linear_map_is_pinned)
{
	boot();
	REFUSED(KEEL_PINNED_ENTRY, set_entry(kernel_slot(LINEAR(DATA), 3), 0));
	REFUSED(KEEL_PINNED_ENTRY, set_entry(kernel_slot(LINEAR(LOW_BLOCK), 2), 0));
	REFUSED(KEEL_PINNED_ENTRY, set_entry(kernel_slot(LINEAR(POOL), 2), block(POOL, KERNEL_RW)));
	REFUSED(KEEL_PINNED_ENTRY,
		set_entry(kernel_slot(LINEAR(UNMAPPED_DATA), 3), page(UNMAPPED_DATA, KERNEL_RW)));
}

static phys_t damaged_link;

static void remove_damaged_link(void)
{
	set_entry(damaged_link, 0);
}

TEST(broken_invariant_stops_the_machine)
{
	struct process process = boot_process();

	*word_of(process.table[3]) &= ~FRAME_LINKED;
	damaged_link = process.table[2];
	expect_stop(remove_damaged_link, "not marked as linked");
}

TEST(a_linear_map_table_names_the_rule_that_a_new_leaf_would_break)
{
	boot();

	phys_t empty = kernel_slot(LINEAR(UNMAPPED_DATA), 3);
	phys_t unused = new_table(KEEL_TABLE_KERNEL(3));

	REFUSED(KEEL_PINNED_ENTRY, set_entry(empty, 0));
	REFUSED(KEEL_PINNED_ENTRY, set_entry(empty, page(DATA, KERNEL_RW)));
	REFUSED(KEEL_NEW_CODE, set_entry(empty, page(DATA, KERNEL_CODE)));
	REFUSED(KEEL_CODE_ACCESS, set_entry(empty, page(TEXT, KERNEL_RW)));
	REFUSED(KEEL_PINNED_ENTRY, set_entry(kernel_slot(LINEAR(LOW_BLOCK), 2), link_to(unused)));
}

TEST(a_page_of_a_device_can_be_made_writable)
{
	boot();

	phys_t slot = new_process().table[3];

	OK(set_entry(slot, page(UART, USER_RW | DEVICE | MMU_RO)));
	OK(flip_entries(slot, 1, MMU_RO));
	EXPECT_EQ(peek(slot), page(UART, USER_RW | DEVICE));
}

static uint32_t *locked_word;
static volatile sig_atomic_t has_unlocked;

static void unlock(int signal_number)
{
	(void)signal_number;
	has_unlocked = 1;
	STORE(locked_word, LOAD(locked_word) & ~FRAME_BUSY);
}

TEST(an_update_waits_for_the_tables_lock)
{
	boot();

	phys_t table = new_process().table[3];

	locked_word = word_of(table);
	*locked_word |= FRAME_BUSY;
	after_a_long_wait(unlock);
	OK(call_unwatched(0, KEEL_CALL_SET_ENTRY, table, page(DATA, USER_RW)));
	EXPECT(has_unlocked);
}
