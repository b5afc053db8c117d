// SPDX-License-Identifier: BSD-3-Clause
#include "kernel.h"
#include "oracle.h"

#define ASID(space) ((space) % 0x10000)

TEST(switch_loads_the_root_under_its_own_asid)
{
	boot();

	struct process first = new_process();
	struct process second = new_process();

	EXPECT(ASID(first.space) != ASID(second.space));
	on_cpu(1);
	OK(switch_space(first.space));
	EXPECT_EQ(host.cpus[1].root, first.table[0]);
	EXPECT_EQ(host.cpus[1].asid, ASID(first.space));
	EXPECT_EQ(host.cpus[0].root, second.table[0]);
	OK(switch_space(KEEL_SPACE_EMPTY));
	EXPECT_EQ(host.cpus[1].root, EMPTY_ROOT);
	EXPECT_EQ(host.asid_flushes, 0);
}

TEST(space_needs_a_user_root_of_its_own)
{
	const phys_t others[] = {DATA, KERNEL_ROOT, EMPTY_ROOT, POOL + PAGES(99), OWN, UART};

	boot();

	struct process process = new_process();

	for (size_t i = 0; i < COUNT_OF(others); i++)
		REFUSED(KEEL_NOT_A_TABLE, create_space(others[i]));
	REFUSED(KEEL_NOT_A_TABLE, create_space(new_table(KEEL_TABLE_USER(1))));
	REFUSED(KEEL_BAD_ARGUMENT, create_space(new_table(KEEL_TABLE_USER(0)) + 8));
	REFUSED(KEEL_TABLE_IN_USE, create_space(process.table[0]));
}

TEST(unknown_space_is_refused)
{
	boot();

	uint64_t live = OK(create_space(new_table(KEEL_TABLE_USER(0))));
	const uint64_t ids[] = {live + 1, live | BIT(16), live | BIT(32),
				0xffff,	  UINT64_MAX,	  monitor.space_count};

	for (size_t i = 0; i < COUNT_OF(ids); i++) {
		REFUSED(KEEL_NO_SUCH_SPACE, switch_space(ids[i]));
		REFUSED(KEEL_NO_SUCH_SPACE, destroy_space(ids[i]));
	}
	/* What follows the last space is the frame table, whose words can look like a live one. */
	*word_of(RAM_START) = 0x8000;
	REFUSED(KEEL_NO_SUCH_SPACE, switch_space(monitor.space_count));
}

TEST(loaded_root_cannot_be_destroyed)
{
	boot();

	uint64_t space = OK(create_space(new_table(KEEL_TABLE_USER(0))));

	for (unsigned int cpu = 0; cpu < HOST_CPUS; cpu++) {
		on_cpu(cpu);
		OK(switch_space(space));
		OK(switch_space(space));
	}
	REFUSED(KEEL_SPACE_IN_USE, destroy_space(KEEL_SPACE_EMPTY));
	for (unsigned int cpu = 0; cpu < HOST_CPUS; cpu++) {
		on_cpu(cpu);
		REFUSED(KEEL_SPACE_IN_USE, destroy_space(space));
		OK(switch_space(KEEL_SPACE_EMPTY));
	}
	REFUSED(KEEL_TABLE_IN_USE, retype(POOL, KEEL_TABLE_NONE));
	OK(destroy_space(space));
	OK(retype(POOL, KEEL_TABLE_NONE));
}

TEST(reused_asid_is_flushed_and_has_a_new_generation)
{
	boot();

	phys_t root = new_table(KEEL_TABLE_USER(0));
	struct process old = new_process();

	OK(set_entry(old.table[3], page(DATA, USER_RW)));
	OK(switch_space(KEEL_SPACE_EMPTY));
	OK(destroy_space(old.space));
	REFUSED(KEEL_NO_SUCH_SPACE, destroy_space(old.space));

	uint64_t space = OK(create_space(root));

	EXPECT_EQ(ASID(space), ASID(old.space));
	REFUSED(KEEL_NO_SUCH_SPACE, switch_space(old.space));
	REFUSED(KEEL_NO_SUCH_SPACE, destroy_space(old.space));
	OK(switch_space(space));
}

TEST(asid_stays_usable_when_its_generation_wraps)
{
	boot();

	phys_t root = new_table(KEEL_TABLE_USER(0));

	for (uint64_t i = 0; i <= 0x10000; i++) {
		uint64_t space = OK(call_unwatched(0, KEEL_CALL_CREATE_SPACE, root, 0));

		EXPECT_EQ(space >> 16, i % 0x10000);
		/* Leaves the TLB empty, so that the other flushes are quick. */
		if (i == 0)
			arch_flush_tlb();
		OK(call_unwatched(0, KEEL_CALL_DESTROY_SPACE, space, 0));
	}
	OK(switch_space(OK(create_space(root))));
}

TEST(spaces_run_out_cleanly)
{
	uint64_t first = 0;
	phys_t root = POOL;

	boot();
	OK(grow(LOW_BLOCK, MMU_SLOTS));
	for (uint32_t i = 1; i < monitor.space_count; i++, root += PAGES(1)) {
		OK(call_unwatched(0, KEEL_CALL_RETYPE_TABLE, root, KEEL_TABLE_USER(0)));

		uint64_t space = OK(call_unwatched(0, KEEL_CALL_CREATE_SPACE, root, 0));

		first = first ? first : space;
	}
	OK(retype(root, KEEL_TABLE_USER(0)));
	REFUSED(KEEL_NO_SPACE_LEFT, create_space(root));
	/* Another CPU frees one, so this one's search has to wrap around. */
	OK(call_unwatched(1, KEEL_CALL_DESTROY_SPACE, first, 0));
	EXPECT_EQ(ASID(OK(create_space(root))), ASID(first));
}

static uint64_t leaving;
static uint64_t arriving;
static phys_t spare_root;

static void destroy_both_spaces(void)
{
	REFUSED(KEEL_SPACE_IN_USE, call_unwatched(1, KEEL_CALL_DESTROY_SPACE, leaving, 0));
	REFUSED(KEEL_SPACE_IN_USE, call_unwatched(1, KEEL_CALL_DESTROY_SPACE, arriving, 0));
}

TEST(switch_holds_both_spaces_while_it_loads_the_root)
{
	boot();
	arriving = new_process().space;
	leaving = new_process().space;
	host.interleave = destroy_both_spaces;
	OK(monitor_call(KEEL_CALL_SWITCH_SPACE, arriving, 0, 0, monitor.cpus[0]));
	EXPECT_EQ(shared_log()->refusals, 2);
}

static void take_the_dying_asid(void)
{
	REFUSED(KEEL_NO_SUCH_SPACE, call_unwatched(1, KEEL_CALL_SWITCH_SPACE, leaving, 0));
	REFUSED(KEEL_NO_SUCH_SPACE, call_unwatched(1, KEEL_CALL_DESTROY_SPACE, leaving, 0));
	EXPECT(ASID(OK(call_unwatched(1, KEEL_CALL_CREATE_SPACE, spare_root, 0))) != ASID(leaving));
}

TEST(asid_belongs_to_nobody_until_its_flush_is_done)
{
	boot();
	spare_root = new_table(KEEL_TABLE_USER(0));
	leaving = new_process().space;
	OK(switch_space(KEEL_SPACE_EMPTY));
	host.interleave = take_the_dying_asid;
	OK(monitor_call(KEEL_CALL_DESTROY_SPACE, leaving, 0, 0, monitor.cpus[0]));
	EXPECT_EQ(shared_log()->refusals, 2);
	oracle_check();
}

TEST(a_switch_flushes_nothing_where_no_asid_is_shared)
{
	boot();

	uint64_t space = new_process().space;
	uint64_t flushes = OK(read_counter(KEEL_COUNTER_TLB_INVALIDATIONS));

	OK(switch_space(KEEL_SPACE_EMPTY));
	OK(switch_space(space));
	EXPECT_EQ(OK(read_counter(KEEL_COUNTER_TLB_INVALIDATIONS)), flushes);
}
