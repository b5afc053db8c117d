// SPDX-License-Identifier: BSD-3-Clause
/* Which files are admitted, and the order of a load's steps. */
#include "frame.h"
#include "machine.h"

#define begin() step(KEEL_CODE_BEGIN, 0, 0)
#define verify(signature) step(KEEL_CODE_VERIFY, signature, 0)
#define map() step(KEEL_CODE_MAP, 0, 0)

static struct file *small_file(void)
{
	struct file *file = new_file();

	add_word(file, NOP);
	add_word(file, BRANCH);
	end_file(file);
	return file;
}

static struct reply load(const struct file *file, phys_t signature)
{
	begin_at(MODULE, 1);

	struct reply reply = send_file(file);

	return reply.status == KEEL_OK ? verify(signature) : reply;
}

static void expect_nothing_to_map(void)
{
	REFUSED(KEEL_NO_SUCH_CALL, map());
	EXPECT(!is_executable(MODULE));
}

TEST(a_listed_file_is_mapped_and_no_other)
{
	boot_with_code();

	struct file *file = small_file();

	REFUSED(KEEL_CODE_NOT_LISTED, load(file, 0));
	expect_nothing_to_map();
	manifest_code.listed_count = CODE_LISTED_MAX - 1;
	list_file(file);
	manifest_code.listed_count--;
	REFUSED(KEEL_CODE_NOT_LISTED, load(file, 0));
	manifest_code.listed_count++;
	OK(load(file, 0));
	OK(map());
	EXPECT(is_executable(MODULE));
	REFUSED(KEEL_NO_SUCH_CALL, map());
}

TEST(a_signature_counts_only_by_the_manifests_key)
{
	boot_with_code();

	struct file *file = small_file();

	REFUSED(KEEL_CODE_BAD_SIGNATURE, load(file, sign_file(file, OWNERS_KEY + 1)));
	expect_nothing_to_map();
	REFUSED(KEEL_BAD_ARGUMENT, load(file, OWN));
	expect_nothing_to_map();
	manifest_code.has_key = false;
	REFUSED(KEEL_CODE_NOT_LISTED, load(file, sign_file(file, OWNERS_KEY)));
	manifest_code.has_key = true;
	OK(load(file, sign_file(file, OWNERS_KEY)));
	OK(map());
}

TEST(one_changed_bit_anywhere_is_refused)
{
	boot_with_code();

	struct file *file = small_file();
	uint8_t *bytes = (uint8_t *)file;

	list_file(file);
	for (size_t i = 0; i < BODY_SIZE + file->count * sizeof(file->records[0]); i++) {
		bytes[i] ^= (uint8_t)(1U << i % 8);
		EXPECT(load(file, 0).status != KEEL_OK);
		bytes[i] ^= (uint8_t)(1U << i % 8);
	}
	OK(load(file, 0));
}

TEST(a_plan_names_its_version_and_its_kernel)
{
	boot_with_code();

	struct file *file = small_file();

	file->records[0].words[2] ^= 1U << 31;
	list_file(file);
	REFUSED(KEEL_CODE_OTHER_KERNEL, load(file, 0));
	file->records[0].detail++;
	REFUSED(KEEL_CODE_BAD_VERSION, load(file, 0));
	file->records[0].kind = KEEL_RECORD_BASE;
	REFUSED(KEEL_CODE_MALFORMED, load(file, 0));
}

TEST(a_file_that_is_only_read_gets_an_answer_and_no_mapping)
{
	boot_with_code();

	struct file *file = small_file();
	size_t size = BODY_SIZE + file->count * sizeof(file->records[0]);

	list_file(file);
	begin_at(MODULE, 1);
	OK(step(KEEL_CODE_APPEND, in_kernel(file, size), size));
	OK(verify(0));
	expect_nothing_to_map();
}

TEST(the_kernel_cannot_choose_which_part_of_a_file_is_its_plan)
{
	boot_with_code();

	struct file *file = new_file();
	size_t second_head = file->count, skipped = second_head * sizeof(file->records[0]);

	add_record(file, file->records[0]);
	end_file(file);
	list_file(file);
	begin_at(MODULE, 1);
	OK(send_body(file));
	OK(step(KEEL_CODE_APPEND, in_kernel(file->records, skipped), skipped));
	REFUSED(KEEL_CODE_MALFORMED, send_records(file, second_head, file->count));
	REFUSED(KEEL_NO_SUCH_CALL, verify(0));
	expect_nothing_to_map();
}

TEST(a_plan_is_followed_to_its_end_and_no_further)
{
	boot_with_code();

	struct file *file = small_file();

	file->count--;
	list_file(file);
	REFUSED(KEEL_NO_SUCH_CALL, load(file, 0));
	expect_nothing_to_map();
	end_file(file);
	add_word(file, NOP);
	list_file(file);
	REFUSED(KEEL_CODE_MALFORMED, load(file, 0));
	expect_nothing_to_map();
}

TEST(a_step_out_of_turn_ends_the_load)
{
	static const uint64_t steps[] = {KEEL_CODE_ADD_PAGE,  KEEL_CODE_ADD_BASE,
					 KEEL_CODE_APPEND,    KEEL_CODE_MAP,
					 KEEL_CODE_LIST_SITE, KEEL_CODE_CLOSE + 1};

	boot_with_code();

	struct file *file = small_file();

	list_file(file);
	for (size_t i = 0; i < COUNT_OF(steps); i++) {
		for (size_t sent = 1; sent <= file->count; sent += file->count - 1) {
			begin_at(MODULE, 1);
			OK(send_body(file));
			OK(send_records(file, 0, sent));
			REFUSED(KEEL_NO_SUCH_CALL, step(steps[i], TEXT_ADDRESS, free_frame()));
			REFUSED(KEEL_NO_SUCH_CALL, send_records(file, 0, file->count));
			REFUSED(KEEL_NO_SUCH_CALL, verify(0));
		}
	}
	OK(load(file, 0));
	REFUSED(KEEL_NO_SUCH_CALL, send_records(file, 0, 1));
	expect_nothing_to_map();
}

TEST(nothing_loads_once_loading_is_closed)
{
	boot_with_code();
	verify_at(new_file(), MODULE, 2);
	OK(map());
	OK(step(KEEL_CODE_CLOSE, 0, 0));
	REFUSED(KEEL_NO_SUCH_CALL, map());
	REFUSED(KEEL_NO_SUCH_CALL, begin());
	OK(step(KEEL_CODE_UNMAP, MODULE, 0));
}

TEST(nothing_loads_before_the_lock)
{
	seal_with_code();
	REFUSED(KEEL_NO_SUCH_CALL, begin());
	REFUSED(KEEL_NO_SUCH_CALL, step(KEEL_CODE_ADD_PAGE, MODULE, free_frame()));
	REFUSED(KEEL_BAD_ARGUMENT, step(KEEL_CODE_UNMAP, MODULE, 0));
}

TEST(a_file_comes_in_small_pieces_of_ordinary_memory)
{
	static const uint64_t bad[][3] = {
		{KEEL_CODE_APPEND, DATA, KEEL_APPEND_MAX + 1},
		{KEEL_CODE_APPEND, OWN, 16},
		{KEEL_CODE_LINK, DATA, KEEL_APPEND_MAX + 16},
		{KEEL_CODE_LINK, OWN, 16},
		{KEEL_CODE_LINK, DATA, 15},
		{KEEL_CODE_ADD_PAGE, MODULE + 4, POOL},
	};

	boot_with_code();
	for (size_t i = 0; i < COUNT_OF(bad); i++) {
		OK(begin());
		REFUSED(KEEL_BAD_ARGUMENT, step(bad[i][0], bad[i][1], bad[i][2]));
	}
}

TEST(pages_and_bases_have_limits)
{
	boot_with_code();
	OK(begin());
	for (size_t i = KEEL_BASES_KNOWN; i < KEEL_CODE_BASES_MAX; i++)
		OK(step(KEEL_CODE_ADD_BASE, i, 0));
	REFUSED(KEEL_TOO_MUCH_CODE, step(KEEL_CODE_ADD_BASE, 0, 0));
	OK(grow(LOW_BLOCK, MMU_SLOTS));
	OK(grow(LOW_BLOCK + BLOCK, MMU_SLOTS));
	OK(begin());
	for (size_t i = 0; i < KEEL_CODE_PAGES_MAX; i++)
		OK(step(KEEL_CODE_ADD_PAGE, MODULE + PAGES(i), LOW_BLOCK + PAGES(i)));
	REFUSED(KEEL_TOO_MUCH_CODE, step(KEEL_CODE_ADD_PAGE, MODULE, free_frame()));
}

TEST(the_next_load_frees_the_frames_that_were_not_mapped)
{
	boot_with_code();

	phys_t frame = verify_at(new_file(), MODULE, 3);

	OK(map());
	OK(begin());
	EXPECT_EQ(*word_of(frame), FRAME_CODE);
	EXPECT_EQ(*word_of(frame + PAGES(1)), FRAME_FREE);
	EXPECT_EQ(*word_of(frame + PAGES(2)), FRAME_FREE);
	OK(begin());
	EXPECT_EQ(*word_of(frame), FRAME_CODE);
}

static void list_too_many(void)
{
	manifest_code.listed_count = CODE_LISTED_MAX + 1;
	boot_with_code();
}

TEST(a_manifest_that_lists_too_many_stops_the_boot)
{
	expect_stop(list_too_many, "too many modules");
}
