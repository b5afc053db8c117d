// SPDX-License-Identifier: BSD-3-Clause
/* A module's frames and mappings, the scan, and jump labels. */
#include "frame.h"
#include "machine.h"
#include "tlb.h"

#define map() step(KEEL_CODE_MAP, 0, 0)
#define unmap(address) step(KEEL_CODE_UNMAP, address, 0)
#define flip(address) step(KEEL_CODE_FLIP_SITE, address, 0)
#define list_site(address, other) step(KEEL_CODE_LIST_SITE, address, other)
#define unwatched(number, a, b) call_unwatched(0, KEEL_CALL_##number, a, b)

#define PAGE_WORDS 1024U

static struct file *page_with(uint32_t first, uint32_t last)
{
	struct file *file = new_file();

	add_word(file, first);
	for (size_t i = 2; i < PAGE_WORDS; i++)
		add_word(file, NOP);
	add_word(file, last);
	return file;
}

static void add_site(struct file *file, uint32_t word, uint32_t other)
{
	add_word(file, word);
	add_record(file, (struct keel_record){.kind = KEEL_RECORD_SITE, .words = {other}});
}

static void set_kernel_word(size_t index, uint32_t word)
{
	((uint32_t *)host_memory(TEXT))[index] = word;
}

TEST(only_a_free_frame_of_the_pool_takes_text)
{
	boot_with_code();

	phys_t taken = verify_at(new_file(), MODULE, 1);
	phys_t table = POOL, bad[] = {DATA, TEXT, OWN, UART, table, taken, free_frame() + 8};

	OK(map());
	OK(unwatched(RETYPE_TABLE, table, KEEL_TABLE_USER(3)));
	for (size_t i = 0; i < COUNT_OF(bad); i++) {
		OK(step(KEEL_CODE_BEGIN, 0, 0));
		REFUSED(KEEL_FRAME_IN_USE, step(KEEL_CODE_ADD_PAGE, MODULE + PAGES(1), bad[i]));
	}

	/* One that was a table may still be walked, and may hold swap entries. */
	OK(unwatched(SET_ENTRY, table, 0x1234));
	OK(unwatched(RETYPE_TABLE, table, KEEL_TABLE_NONE));

	uint64_t flushes = host.tlb_flushes;

	OK(step(KEEL_CODE_BEGIN, 0, 0));
	OK(step(KEEL_CODE_ADD_PAGE, MODULE + PAGES(1), table));
	EXPECT_EQ(host.tlb_flushes, flushes + 1);
	EXPECT_EQ(peek(table), 0);
	OK(step(KEEL_CODE_ADD_PAGE, MODULE + PAGES(2), free_frame()));
	EXPECT_EQ(host.tlb_flushes, flushes + 1);
}

TEST(mapped_text_is_as_fixed_as_the_kernels)
{
	boot_with_code();

	struct process process = new_process();
	phys_t frame = verify_at(page_with(NOP, BRANCH), MODULE, 1), slot = kernel_slot(MODULE, 3);

	OK(map());
	EXPECT_EQ(peek(slot), page(frame, KERNEL_CODE));
	EXPECT(last_code_change.start == frame && last_code_change.end == frame + PAGES(1));
	REFUSED(KEEL_PINNED_ENTRY, unwatched(SET_ENTRY, slot, 0));
	REFUSED(KEEL_PINNED_ENTRY, unwatched(SET_ENTRY, slot, page(frame, KERNEL_RW)));
	REFUSED(KEEL_CODE_ACCESS, unwatched(SET_ENTRY, slot + 8, page(frame, KERNEL_RW)));
	REFUSED(KEEL_USER_ACCESS, unwatched(SET_ENTRY, process.table[3], page(frame, USER_CODE)));
	REFUSED(KEEL_NOT_A_TABLE, unwatched(RETYPE_TABLE, frame, KEEL_TABLE_NONE));

	OK(unmap(MODULE));
	EXPECT_EQ(peek(slot), 0);
	EXPECT_EQ(*word_of(frame), FRAME_FREE);
}

TEST(text_goes_only_in_an_empty_slot_outside_the_linear_map)
{
	static const uint64_t bad[] = {
		VMALLOC,	   TEXT_ADDRESS,    LINEAR(UNMAPPED_DATA),
		LINEAR(LOW_BLOCK), VMALLOC + BLOCK, MODULE - MMU_UPPER_HALF,
		MODULE & ~BIT(63),
	};

	boot_with_code();
	for (size_t i = 0; i < COUNT_OF(bad); i++) {
		verify_at(new_file(), bad[i], 1);
		REFUSED(KEEL_CODE_MISPLACED, map());
	}
	EXPECT(!is_executable(MODULE));
}

TEST(no_translation_of_data_outlives_the_mapping_of_text)
{
	boot_with_code();
	OK(unwatched(SET_ENTRY, kernel_slot(MODULE, 3), page(DATA, KERNEL_RW)));

	phys_t frame = verify_at(new_file(), MODULE, 1);

	OK(unwatched(SET_ENTRY, kernel_slot(MODULE, 3), 0));
	OK(map());

	struct tlb tlb = tlb_fill();
	size_t found = 0;

	for (size_t i = 0; i < tlb.count; i++) {
		if (tlb.entries[i].level == 3 && tlb.entries[i].address == MODULE) {
			EXPECT_EQ(tlb.entries[i].descriptor & MMU_OUTPUT, frame);
			found++;
		}
	}
	EXPECT_EQ(found, 1);
}

TEST(only_a_modules_text_is_unmapped)
{
	boot_with_code();
	OK(split(POOL + BLOCK - PAGES(1)));

	phys_t frame = verify_at(new_file(), MODULE, 2);
	uint64_t bad[] = {TEXT_ADDRESS, VMALLOC, LINEAR(frame), MODULE + 4, MODULE + PAGES(1), 0};

	OK(map());
	for (size_t i = 0; i < COUNT_OF(bad); i++)
		REFUSED(KEEL_BAD_ARGUMENT, unmap(bad[i]));
	OK(unmap(MODULE));
	REFUSED(KEEL_BAD_ARGUMENT, unmap(MODULE));
}

TEST(a_forbidden_instruction_is_not_mapped_though_it_is_listed)
{
	boot_with_code();
	verify_at(page_with(WRITE_VBAR, NOP), MODULE, 1);
	REFUSED(KEEL_FORBIDDEN_INSTRUCTION, map());
	EXPECT_EQ(last_refusal()->address, MODULE);
	verify_at(page_with(NOP, WRITE_VBAR), MODULE, 1);
	REFUSED(KEEL_FORBIDDEN_INSTRUCTION, map());
	EXPECT_EQ(last_refusal()->address, MODULE + PAGES(1) - 4);
	EXPECT_EQ(last_refusal()->new_value, WRITE_VBAR);
	EXPECT(!is_executable(MODULE));
	monitor.disabled_checks = KEEL_CHECK_SCAN;
	OK(map());
}

TEST(an_address_cannot_smuggle_an_instruction_in)
{
	struct file *file = new_file();

	boot_with_code();
	add_word(file, 0);
	add_field(file, FIRST_BASE + 1, 0, SHAPE(0, 32, 0), 0);
	end_file(file);
	list_file(file);
	begin_at(MODULE, 1);
	OK(step(KEEL_CODE_ADD_BASE, WRITE_VBAR, 0));
	OK(send_file(file));
	OK(step(KEEL_CODE_VERIFY, 0, 0));
	REFUSED(KEEL_FORBIDDEN_INSTRUCTION, map());
}

TEST(two_modules_cannot_make_an_instruction_between_them)
{
	boot_with_code();
	verify_at(page_with(SMC_ENDS, SMC_STARTS), MODULE, 1);
	OK(map());
	verify_at(page_with(SMC_ENDS, NOP), MODULE + PAGES(1), 1);
	REFUSED(KEEL_FORBIDDEN_INSTRUCTION, map());
	verify_at(page_with(NOP, SMC_STARTS), MODULE - PAGES(1), 1);
	REFUSED(KEEL_FORBIDDEN_INSTRUCTION, map());

	/* Data is no neighbour. */
	poke(VMALLOC_FRAME, SMC_ENDS);
	OK(unwatched(SET_ENTRY, kernel_slot(MODULE + PAGES(3), 3), page(VMALLOC_FRAME, KERNEL_RW)));
	verify_at(page_with(NOP, SMC_STARTS), MODULE + PAGES(2), 1);
	OK(map());
}

TEST(a_listed_site_of_the_kernel_flips_and_nothing_else_does)
{
	seal_with_code();
	set_kernel_word(1, NOP);
	REFUSED(KEEL_BAD_ARGUMENT, list_site(TEXT_ADDRESS + 2, BRANCH));
	REFUSED(KEEL_BAD_ARGUMENT, list_site(IN_IMAGE(RODATA), BRANCH));
	kernel_map(MODULE, 3, page(DATA, KERNEL_CODE));
	REFUSED(KEEL_BAD_ARGUMENT, list_site(MODULE, BRANCH));
	kernel_map(MODULE, 3, 0);
	OK(list_site(TEXT_ADDRESS + 4, BRANCH));
	kernel_lock();

	REFUSED(KEEL_NO_SUCH_CALL, list_site(TEXT_ADDRESS, BRANCH));
	REFUSED(KEEL_NOT_A_SITE, flip(TEXT_ADDRESS));
	REFUSED(KEEL_NOT_A_SITE, flip(TEXT_ADDRESS + 5));
	REFUSED(KEEL_NOT_A_SITE, flip(LINEAR(TEXT + 4)));
	OK(flip(TEXT_ADDRESS + 4));
	EXPECT_EQ(word_in(TEXT, 1), BRANCH);
	EXPECT(last_code_change.start == TEXT + 4 && last_code_change.end == TEXT + 8);
	OK(flip(TEXT_ADDRESS + 4));
	EXPECT_EQ(word_in(TEXT, 1), NOP);
}

TEST(a_flip_is_scanned_with_its_neighbours)
{
	seal_with_code();
	set_kernel_word(3, SMC_STARTS);
	set_kernel_word(7, SMC_ENDS);
	OK(list_site(TEXT_ADDRESS, WRITE_VBAR));
	OK(list_site(TEXT_ADDRESS + 16, SMC_ENDS));
	OK(list_site(TEXT_ADDRESS + 24, SMC_STARTS));
	kernel_lock();
	for (size_t index = 0; index <= 6; index += index ? 2 : 4) {
		REFUSED(KEEL_FORBIDDEN_INSTRUCTION, flip(TEXT_ADDRESS + 4 * index));
		EXPECT_EQ(word_in(TEXT, index), 0);
	}
}

TEST(a_modules_sites_last_as_long_as_its_text)
{
	struct file *file = new_file();

	seal_with_code();
	OK(list_site(TEXT_ADDRESS, BRANCH));
	kernel_lock();
	add_site(file, NOP, BRANCH);

	phys_t frame = verify_at(file, MODULE, 1);

	REFUSED(KEEL_NOT_A_SITE, flip(MODULE));
	OK(map());
	OK(flip(MODULE));
	EXPECT_EQ(word_in(frame, 0), BRANCH);

	file = new_file();
	add_site(file, NOP, BRANCH);

	phys_t other = verify_at(file, MODULE + PAGES(2), 1);

	OK(map());
	OK(unmap(MODULE));

	/* The same frame at the same address, with no site. */
	file = new_file();
	add_word(file, NOP);
	end_file(file);
	list_file(file);
	OK(step(KEEL_CODE_BEGIN, 0, 0));
	OK(step(KEEL_CODE_ADD_PAGE, MODULE, frame));
	OK(step(KEEL_CODE_ADD_BASE, MODULE, 0));
	OK(send_file(file));
	OK(step(KEEL_CODE_VERIFY, 0, 0));
	OK(map());
	REFUSED(KEEL_NOT_A_SITE, flip(MODULE));
	OK(flip(TEXT_ADDRESS));
	OK(flip(MODULE + PAGES(2)));
	EXPECT_EQ(word_in(other, 0), BRANCH);
}

TEST(sites_have_a_limit_and_an_abandoned_load_holds_none)
{
	struct file *file = new_file();

	boot_with_code();
	add_word(file, NOP);
	for (size_t i = 0; i < KEEL_CODE_SITES_MAX; i++)
		add_record(file, (struct keel_record){.kind = KEEL_RECORD_SITE});
	for (size_t round = 0; round < 2; round++) {
		begin_at(MODULE, 1);
		OK(send_file(file));
		REFUSED(KEEL_TOO_MUCH_CODE, send_records(file, file->count - 1, file->count));
	}
}
