// SPDX-License-Identifier: BSD-3-Clause
#include "kernel.h"

TEST(log_describes_the_monitor)
{
	boot();
	EXPECT_EQ(shared_log()->abi_version, KEEL_ABI_VERSION);
	EXPECT_EQ(shared_log()->mode, KEEL_MODE_EL2);
	EXPECT_EQ(shared_log()->testing, 1);
	EXPECT_EQ(shared_log()->monitor_bytes, SECURE - OWN);
	EXPECT_EQ(shared_log()->refusals, 0);
}

TEST(refusal_records_who_tried_what)
{
	boot();

	phys_t slot = kernel_slot(VMALLOC, 3);

	on_cpu(2);
	REFUSED(KEEL_NEW_CODE, set_entry(slot, page(VMALLOC_FRAME, KERNEL_CODE)));
	EXPECT_EQ(last_refusal()->pc, HOST_CALLER(2));
	EXPECT_EQ(last_refusal()->address, slot);
	EXPECT_EQ(last_refusal()->old_value, page(VMALLOC_FRAME, KERNEL_RW));
	EXPECT_EQ(last_refusal()->new_value, page(VMALLOC_FRAME, KERNEL_CODE));
	EXPECT_EQ(shared_log()->refusals_by_rule[4], 1);
}

TEST(flood_erases_neither_the_first_refusals_nor_the_counters)
{
	const uint64_t flood = 5000;

	boot();

	const struct keel_log *log = shared_log();

	REFUSED(KEEL_NO_SUCH_SPACE, switch_space(99));
	for (uint64_t i = 1; i < flood; i++)
		REFUSED(KEEL_NOT_A_TABLE, call_unwatched(1, KEEL_CALL_SET_ENTRY, 8 * i, 0));
	EXPECT_EQ(log->refusals, flood);
	EXPECT_EQ(log->refusals_by_rule[3], 1);
	EXPECT_EQ(log->refusals_by_rule[2], flood - 1);
	EXPECT_EQ(log->first[0].status, KEEL_NO_SUCH_SPACE);
	for (uint64_t i = 1; i < KEEL_LOG_FIRST; i++)
		EXPECT_EQ(log->first[i].address, 8 * i);
	for (uint64_t i = flood - KEEL_LOG_RECENT; i < flood; i++) {
		EXPECT_EQ(log->recent[i % KEEL_LOG_RECENT].sequence, i + 1);
		EXPECT_EQ(log->recent[i % KEEL_LOG_RECENT].address, 8 * i);
	}
	EXPECT_EQ(OK(read_counter(KEEL_CALL_SET_ENTRY)), flood - 1);
}

TEST(direct_write_is_logged_under_the_rule_that_stopped_it)
{
	boot();
	REFUSED(KEEL_MONITOR_MEMORY, call(KEEL_CALL_REPORT_WRITE, OWN, 0, 0));
	REFUSED(KEEL_DENIED_MEMORY, call(KEEL_CALL_REPORT_WRITE, DENIED_DEVICE + 4095, 0, 0));
	REFUSED(KEEL_TABLE_ACCESS, call(KEEL_CALL_REPORT_WRITE, KERNEL_ROOT + 8, 0, 0));
	REFUSED(KEEL_CODE_ACCESS, call(KEEL_CALL_REPORT_WRITE, TEXT + 1, TEXT_ADDRESS, 0));
	EXPECT_EQ(last_refusal()->address, TEXT + 1);
	EXPECT_EQ(last_refusal()->pc, TEXT_ADDRESS);
	OK(call(KEEL_CALL_REPORT_WRITE, DATA, 0, 0));
	OK(call(KEEL_CALL_REPORT_WRITE, UINT64_MAX, 0, 0));
}

TEST(counters_sum_over_cpus_and_match_the_machine)
{
	boot();
	for (unsigned int cpu = 0; cpu < HOST_CPUS; cpu++) {
		on_cpu(cpu);
		OK(grow(DATA + PAGES(cpu), 1));
		OK(destroy_space(OK(create_space(new_table(KEEL_TABLE_USER(0))))));
	}
	EXPECT_EQ(OK(read_counter(KEEL_CALL_CREATE_SPACE)), HOST_CPUS);
	EXPECT_EQ(OK(read_counter(KEEL_COUNTER_TLB_INVALIDATIONS)),
		  host.tlb_flushes + host.asid_flushes);
	REFUSED(KEEL_BAD_ARGUMENT, read_counter(KEEL_COUNTERS));
	REFUSED(KEEL_BAD_ARGUMENT, read_counter(BIT(32)));
}
