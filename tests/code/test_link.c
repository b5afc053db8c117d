// SPDX-License-Identifier: BSD-3-Clause
/* What the records of a plan do. tests/host/test_kmod.py holds whole plans against GNU ld. */
#include "machine.h"

#define SECOND_BASE (FIRST_BASE + 1)

static phys_t frame;

static struct reply link_with(const struct file *file, uint64_t second_base)
{
	frame = begin_at(MODULE, 2);
	OK(step(KEEL_CODE_ADD_BASE, second_base, 0));
	return send_file(file);
}

static struct file *file_with_field(uint32_t word, int32_t addend, uint32_t shape, uint8_t flags)
{
	struct file *file = new_file();

	add_word(file, NOP);
	add_word(file, word);
	add_field(file, SECOND_BASE, addend, shape, flags);
	return file;
}

TEST(a_field_changes_its_own_bits_and_no_others)
{
	boot_with_code();
	OK(link_with(file_with_field(UINT32_MAX, -0x100, SHAPE(8, 12, 4), 0), 0xfff12400));
	EXPECT_EQ(word_in(frame, 0), NOP);
	EXPECT_EQ(word_in(frame, 1), 0xffff123f);
	EXPECT_EQ(word_in(frame, 2), 0);
	OK(link_with(file_with_field(0, 0, SHAPE(32, 32, 0), 0), UINT64_C(0x8765432100000000)));
	EXPECT_EQ(word_in(frame, 1), 0x87654321);
	OK(link_with(file_with_field(0, 0, SHAPE(0, 32, 0), KEEL_FIELD_RELATIVE), MODULE));
	EXPECT_EQ(word_in(frame, 1), (uint32_t)-4);
	OK(link_with(file_with_field(0, 0, SHAPE(12, 8, 0), KEEL_FIELD_RELATIVE | KEEL_FIELD_PAGES),
		     MODULE + PAGES(3)));
	EXPECT_EQ(word_in(frame, 1), 3);
}

TEST(the_kernels_own_address_is_the_monitors_to_say)
{
	struct file *file = new_file();

	boot_with_code();
	add_word(file, 0);
	add_field(file, KEEL_BASE_KERNEL, 0x123, SHAPE(0, 32, 0), 0);
	OK(link_with(file, 0));
	EXPECT_EQ(word_in(frame, 0), (uint32_t)TEXT_ADDRESS + 0x123);
}

TEST(a_value_that_does_not_fit_is_refused_or_left_out)
{
	static const int32_t values[] = {-129, -128, 127, 128};

	boot_with_code();
	for (size_t i = 0; i < COUNT_OF(values); i++) {
		bool fits = values[i] == (int8_t)values[i];
		uint32_t shape = SHAPE(2, 6, 0), field = (uint32_t)values[i] >> 2 & 0x3f;

		EXPECT_EQ(link_with(file_with_field(1, values[i], shape, KEEL_FIELD_MUST_FIT), 0)
				  .status,
			  fits ? KEEL_OK : KEEL_CODE_MISPLACED);
		OK(link_with(file_with_field(1, values[i], shape, KEEL_FIELD_IF_FITS), 0));
		EXPECT_EQ(word_in(frame, 1), fits ? field : 1);
		OK(link_with(file_with_field(1, values[i], shape, 0), 0));
		EXPECT_EQ(word_in(frame, 1), field);
	}
}

TEST(a_field_with_a_condition_follows_that_base)
{
	struct file *file = new_file();

	boot_with_code();
	add_word(file, NOP);
	add_field(file, KEEL_BASE_ZERO, (int32_t)BRANCH, SHAPE(0, 32, 0), 0);
	file->records[file->count - 1].words[2] = SECOND_BASE;
	for (uint64_t has = 0; has <= 1; has++) {
		OK(link_with(file, has));
		EXPECT_EQ(word_in(frame, 0), has ? BRANCH : NOP);
	}
}

TEST(a_section_lies_after_the_last_and_within_the_pages)
{
	static const uint64_t misplaced[] = {
		MODULE, MODULE + 4, MODULE + 10, MODULE - 4, MODULE + PAGES(2) - 4, TEXT_ADDRESS};
	struct file *file = new_file();

	boot_with_code();
	add_record(file, (struct keel_record){KEEL_RECORD_TEXT, 2, 0, {1, 2, 9}});
	add_record(file, (struct keel_record){.kind = KEEL_RECORD_SECTION, .base = SECOND_BASE});
	add_record(file, (struct keel_record){KEEL_RECORD_TEXT, 3, 0, {3, 4, 5}});
	for (size_t i = 0; i < COUNT_OF(misplaced); i++)
		REFUSED(KEEL_CODE_MISPLACED, link_with(file, misplaced[i]));
	OK(link_with(file, MODULE + 8));
	for (size_t i = 0; i < 6; i++)
		EXPECT_EQ(word_in(frame, i), (i + 1) % 6);
	OK(link_with(file, MODULE + PAGES(1) - 4));
	EXPECT_EQ(word_in(frame, 2), 0);
	EXPECT_EQ(word_in(frame, 1023), 3);
	EXPECT_EQ(word_in(frame, 1025), 5);

	/* Nor can it go back to an earlier page. */
	add_record(file, (struct keel_record){.kind = KEEL_RECORD_SECTION, .base = FIRST_BASE});
	add_word(file, 6);
	REFUSED(KEEL_CODE_MISPLACED, link_with(file, MODULE + PAGES(1)));
}

TEST(a_malformed_record_is_refused)
{
	static const struct keel_record bad[] = {
		{0},
		{KEEL_RECORD_HEAD, KEEL_PLAN_VERSION, 0, {0}},
		{KEEL_RECORD_END + 1, 0, 0, {0}},
		{KEEL_RECORD_SECTION, 0, SECOND_BASE + 1, {0}},
		{KEEL_RECORD_TEXT, 4, 0, {0}},
		{KEEL_RECORD_FIELD, 0, SECOND_BASE + 1, {0, SHAPE(0, 1, 0)}},
		{KEEL_RECORD_FIELD, 0, 0, {0, SHAPE(1, 0, 0)}},
		{KEEL_RECORD_FIELD, 0, 0, {0, SHAPE(33, 32, 0)}},
		{KEEL_RECORD_FIELD, 0, 0, {0, SHAPE(0, 32, 1)}},
		{KEEL_RECORD_FIELD, 0, 0, {0, SHAPE(0, 1, 0), SECOND_BASE + 1}},
	};
	static const struct keel_record before_any_word[] = {
		{KEEL_RECORD_FIELD, 0, 0, {0, SHAPE(0, 1, 0)}},
		{KEEL_RECORD_SITE, 0, 0, {NOP}},
	};

	boot_with_code();
	for (size_t i = 0; i < COUNT_OF(bad); i++) {
		struct file *file = new_file();

		add_word(file, NOP);
		add_record(file, bad[i]);
		REFUSED(KEEL_CODE_MALFORMED, link_with(file, 0));
	}
	for (size_t i = 0; i < COUNT_OF(before_any_word); i++) {
		struct file *file = new_file();

		add_record(file, before_any_word[i]);
		REFUSED(KEEL_CODE_MALFORMED, link_with(file, 0));
	}
}
