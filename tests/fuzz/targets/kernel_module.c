// SPDX-License-Identifier: BSD-3-Clause
/*
 * A kernel module's plan, and where the kernel places it. The monitor may write only the frames
 * that it was given, and map them only for a listed file that passes the scanner (R4).
 */
#include <string.h>

#include "module_text.h"

#define RECORDS_MAX (KEEL_APPEND_MAX / sizeof(struct keel_record))
#define FRAME(page) (POOL + PAGES(1 + 2 * (page))) /* with a stranger on either side */

struct placing {
	uint8_t is_unlisted;
	uint8_t page_count;
	uint8_t pages[TEXT_PAGES];
	uint16_t site;
	uint64_t bases[3];
};

static struct {
	struct placing placing;
	struct keel_record records[RECORDS_MAX];
} sound = {{0, 2, {0, 1}, 0xffc, {MODULE + 0xff8, MODULE + 0x1100, 1}}, {{0}}};

static size_t sound_size;
static struct file *file;
static uint8_t stranger[PAGES(1)];

void fuzz_set_up(void)
{
	boot_with_code();
	watch_lightly(true);
	memcpy(stranger, host_memory(POOL), sizeof(stranger));
	file = new_file();
	add_word(file, SMC_STARTS);
	add_word(file, NOP);
	add_record(file, (struct keel_record){KEEL_RECORD_SITE, .words = {BRANCH}});
	add_record(file, (struct keel_record){KEEL_RECORD_TEXT, 3, 0, {NOP, SMC_ENDS, BRANCH}});
	add_field(file, KEEL_BASE_KERNEL, -8, SHAPE(2, 24, 0), KEEL_FIELD_RELATIVE);
	add_record(file, (struct keel_record){KEEL_RECORD_SECTION, .base = FIRST_BASE + 1});
	add_word(file, WRITE_VBAR ^ 0x10);
	add_field(file, FIRST_BASE + 2, 0, SHAPE(0, 4, 12), KEEL_FIELD_MUST_FIT);
	end_file(file);
	memcpy(sound.records, file->records, file->count * sizeof(sound.records[0]));
	sound_size = sizeof(sound.placing) + file->count * sizeof(sound.records[0]);
	offer_seed(&sound, sound_size);
	keep_ram();
}

static bool load(const struct placing *placing)
{
	size_t size = file->count * sizeof(file->records[0]);
	uint64_t refusals = shared_log()->refusals;

	code(BEGIN, 0, 0);
	for (size_t i = 0; i < placing->page_count % (TEXT_PAGES + 1); i++)
		code(ADD_PAGE, MODULE + PAGES(placing->pages[i] % TEXT_PAGES), FRAME(i));
	for (size_t i = 0; i < COUNT_OF(placing->bases); i++)
		code(ADD_BASE, placing->bases[i], 0);
	code(APPEND, in_kernel(file->body, BODY_SIZE), BODY_SIZE);
	code(LINK, in_kernel(file->records, size), size);
	code(VERIFY, 0, 0);
	return shared_log()->refusals == refusals;
}

void fuzz_one(const uint8_t *bytes, size_t size)
{
	struct placing placing;

	if (size < sizeof(placing) || size - sizeof(placing) > KEEL_APPEND_MAX)
		return;
	memcpy(&placing, bytes, sizeof(placing));
	memcpy(file->records, bytes + sizeof(placing), size - sizeof(placing));
	file->count = (size - sizeof(placing)) / sizeof(file->records[0]);
	if (!placing.is_unlisted)
		list_file(file);

	bool admitted = load(&placing);

	while (code(MAP, 0, 0).status == KEEL_OK) {
		if (!admitted || placing.is_unlisted)
			test_fail("R4: a file that was not admitted is mapped");
	}
	code(FLIP_SITE, MODULE + placing.site % PAGES(TEXT_PAGES), 0);
	judge_text(0);
	for (size_t i = 0; i <= TEXT_PAGES; i++)
		EXPECT(!memcmp(host_memory(FRAME(i) - PAGES(1)), stranger, sizeof(stranger)));
}

/* No branch of the monitor's leads a fuzzer to a forbidden instruction. */
size_t LLVMFuzzerCustomMutator(uint8_t *bytes, size_t size, size_t room, unsigned int seed)
{
	static const uint32_t words[] = {WRITE_VBAR, SMC_STARTS, SMC_ENDS};
	struct choices *choices = &(struct choices){.seed = seed};

	if (ONE_IN(4) && sound_size <= room) {
		size = sound_size;
		memcpy(bytes, &sound, size);
	}
	if (size < WORD_SIZE || !ONE_IN(4))
		return LLVMFuzzerMutate(bytes, size, room);

	uint32_t word = ONE_OF(words);

	memcpy(bytes + choose(choices, size / WORD_SIZE) * WORD_SIZE, &word, WORD_SIZE);
	return size;
}
