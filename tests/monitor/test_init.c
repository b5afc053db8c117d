// SPDX-License-Identifier: BSD-3-Clause
/* Machines that are described in awkward ways. */
#include "kernel.h"

TEST(arena_holds_all_that_the_monitor_puts_there)
{
	struct memory_map map = describe_machine();

	start_monitor(&map);

	const uint8_t *end = host_memory(OWN + monitor_arena_size(&map.ram));

	EXPECT_EQ(monitor.frame_count, FRAME_COUNT);
	EXPECT((const uint8_t *)(word_of(RAM_END - PAGES(1)) + 1) <= end);
}

TEST(ram_may_start_and_end_at_any_page)
{
	const phys_t lowest = RAM_START - PAGES(1);
	struct memory_map map = describe_machine();

	map.ram.at[map.ram.count++] = (struct range){lowest, RAM_START};
	start_monitor(&map);
	kernel_build_tables();
	kernel_map(VMALLOC + BLOCK, 2, block(RAM_START - BLOCK, KERNEL_RW));
	kernel_map(VMALLOC + 2 * BLOCK, 2, block(HIGH_BLOCK + 2 * BLOCK, KERNEL_RW));
	kernel_seal();
	REFUSED(KEEL_BAD_ARGUMENT, grow(lowest - PAGES(1), 2));
	kernel_lock();
	REFUSED(KEEL_BAD_ARGUMENT, set_entries(new_process().table[3], lowest - PAGES(1), 0));
}

/* The selftest's controls rest on these. */
TEST(test_build_can_leave_out_a_check)
{
	struct memory_map map = describe_machine();

	monitor.disabled_checks = KEEL_CHECK_HIDDEN_MEMORY | KEEL_CHECK_LOG;
	start_monitor(&map);
	kernel_build_tables();
	kernel_seal();
	OK(call_unwatched(0, KEEL_CALL_LOCK, 0, 0));
	EXPECT_EQ(shared_log()->testing, 1 | monitor.disabled_checks);
	EXPECT_EQ(peek(kernel_slot(IN_IMAGE(SHARED), 3)), page(SHARED, KERNEL_RW));

	phys_t slot = kernel_slot(VMALLOC + PAGES(8), 3);

	OK(call_unwatched(0, KEEL_CALL_SET_ENTRY, slot, page(OWN, KERNEL_RW)));
	OK(call_unwatched(0, KEEL_CALL_SET_ENTRY, slot + 8, page(SECURE, KERNEL_RW)));
	REFUSED(KEEL_CODE_ACCESS, set_entry(slot + 16, page(TEXT, KERNEL_RW)));
}

static struct range carve_out;

static void start_with_carve_out(void)
{
	struct memory_map map = describe_machine();

	map.own.at[map.own.count++] = carve_out;
	start_monitor(&map);
}

TEST(monitor_outside_ram_stops_the_boot)
{
	carve_out = (struct range){RAM_START - PAGES(1), RAM_START + PAGES(1)};
	expect_stop(start_with_carve_out, "outside RAM");
	carve_out = (struct range){RAM_END - PAGES(1), RAM_END + PAGES(1)};
	expect_stop(start_with_carve_out, "outside RAM");
}
