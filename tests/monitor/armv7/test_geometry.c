// SPDX-License-Identifier: BSD-3-Clause
/* What differs with ARMv7's tables. test_random.c runs with them too. */
#include "kernel.h"
#include "space.h"

#define ASIDS UINT64_C(256)

TEST(a_root_is_at_level_1)
{
	boot();
	REFUSED(KEEL_BAD_ARGUMENT, retype(POOL + PAGES(100), KEEL_TABLE_USER(0)));
	REFUSED(KEEL_BAD_ARGUMENT, retype(POOL + PAGES(100), KEEL_TABLE_KERNEL(1)));
	REFUSED(KEEL_NOT_A_TABLE, create_space(new_table(KEEL_TABLE_USER(2))));

	struct process process = new_process();

	REFUSED(KEEL_UNKNOWN_BITS,
		set_entry(SLOT(process.table[1], 1), block(0, USER_RW | DEVICE)));
	OK(set_entry(process.table[3], page(DATA, USER_RW)));
}

TEST(bit_54_alone_keeps_the_kernel_from_executing)
{
	boot();

	phys_t slot = kernel_slot(VMALLOC + PAGES(8), 3);

	REFUSED(KEEL_NEW_CODE, set_entry(slot, page(DATA, NORMAL)));
	OK(set_entry(slot, page(DATA, KERNEL_RW)));
	REFUSED(KEEL_NEW_CODE, flip_entries(slot, 1, MMU_UXN));
	REFUSED(KEEL_USER_ACCESS, flip_entries(slot, 1, MMU_EL0));
	REFUSED(KEEL_USER_CODE, set_entry(new_process().table[3], page(DATA, USER_RW & ~MMU_PXN)));
}

TEST(addresses_have_40_bits)
{
	boot();

	phys_t table = new_process().table[3];

	OK(set_entry(table, page(HIGH_BLOCK, USER_RW)));
	EXPECT_EQ(*word_of(HIGH_BLOCK), 1);
	/* The MMU would ignore these, and map the frame that the monitor did not check. */
	for (unsigned int bit = 40; bit < 53; bit++)
		REFUSED(KEEL_UNKNOWN_BITS,
			set_entry(SLOT(table, 1), page(OWN | BIT(bit), USER_RW)));
}

TEST(the_linear_maps_table_takes_links_and_no_leaf)
{
	boot();

	phys_t empty = kernel_slot(VMALLOC + BLOCK, 2);

	REFUSED(KEEL_PINNED_ENTRY, set_entry(empty, block(LOW_BLOCK, KERNEL_RW)));
	REFUSED(KEEL_TABLE_ACCESS, set_entry(empty, block(POOL, KERNEL_RW)));
	REFUSED(KEEL_PINNED_ENTRY, set_entry(kernel_slot(LINEAR(LOW_BLOCK), 2), 0));
	OK(set_entry(empty, link_to(new_table(KEEL_TABLE_KERNEL(3)))));
	REFUSED(KEEL_PINNED_ENTRY, set_entry(empty, 0));
}

/* Makes spaces up to this index, and returns how many that took. */
static unsigned int make_spaces(uint64_t last)
{
	uint64_t id = 0;
	unsigned int count = 0;

	for (; id < last; count++) {
		phys_t root = POOL + PAGES(count);

		OK(call_unwatched(0, KEEL_CALL_RETYPE_TABLE, root, KEEL_TABLE_USER(1)));
		id = OK(call_unwatched(0, KEEL_CALL_CREATE_SPACE, root, 0));
		EXPECT(id % ASIDS != ASIDS - 1);
	}
	return count;
}

TEST(no_space_has_the_monitors_asid)
{
	boot();
	EXPECT_EQ(make_spaces(2 * ASIDS), 2 * ASIDS - 2);
	REFUSED(KEEL_NO_SUCH_SPACE, switch_space(ASIDS - 1));
	REFUSED(KEEL_NO_SUCH_SPACE, destroy_space(ASIDS - 1));
}

static uint64_t flushes;

static void count_flush(uint32_t asid)
{
	(void)asid;
	flushes++;
}

static uint64_t flushes_to_run(unsigned int cpu, uint64_t space)
{
	flushes = 0;
	host.flush_here = count_flush;
	on_cpu(cpu);
	OK(switch_space(space));
	return flushes;
}

TEST(a_cpu_flushes_an_asid_between_the_spaces_that_share_it)
{
	boot();
	make_spaces(ASIDS + 2);
	flushes_to_run(0, 1);
	flushes_to_run(0, 2);
	EXPECT_EQ(flushes_to_run(0, 1), 0);
	flushes_to_run(1, ASIDS + 1); /* another CPU's TLB is its own */
	EXPECT_EQ(flushes_to_run(0, 2) + flushes_to_run(0, 1), 0);
	EXPECT_EQ(flushes_to_run(0, ASIDS + 1), 1);
	EXPECT_EQ(flushes_to_run(0, 2), 0);
	EXPECT_EQ(flushes_to_run(0, 1), 1);
}
