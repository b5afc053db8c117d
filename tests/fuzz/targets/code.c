// SPDX-License-Identifier: BSD-3-Clause
/* Loads, flips and unloads in any order, on frames that the core's calls play with too (R4). */
#include "audit.h"
#include "frame.h"
#include "game.h"
#include "module_text.h"
#include "selinux.h"

#define UNLISTED 0xe3a00042U
#define KERNEL_SITE (TEXT_ADDRESS + 8)

/* Each file's first word, its last, and what the last flips to. The last file is not listed. */
static const uint32_t texts[][3] = {
	{NOP, NOP, BRANCH},	{SMC_ENDS, NOP, SMC_STARTS}, {NOP, SMC_STARTS, WRITE_VBAR},
	{WRITE_VBAR, NOP, NOP}, {UNLISTED, NOP, UNLISTED},
};

static struct keel_record plans[COUNT_OF(texts)][8];
static const struct file *file;

void fuzz_set_up(void)
{
	close_watch_period = 0; /* a refusal ends the load */
	seal_with_code();
	monitor.kernel.service_pages = (struct range){BIT(33), BIT(33) + KEEL_POLICY_SIZE};
	host_add_bank(monitor.kernel.service_pages);
	selinux_init(&(struct policy_authority){0}, 0);
	OK(code(LIST_SITE, KERNEL_SITE, BRANCH));
	kernel_lock();
	open_game();
	open_secure_world();
	for (size_t i = 0; i < COUNT_OF(texts); i++) {
		struct file *made = new_file();

		add_word(made, texts[i][0]);
		add_record(made, (struct keel_record){KEEL_RECORD_SECTION, .base = FIRST_BASE + 1});
		add_word(made, texts[i][1]);
		add_record(made, (struct keel_record){KEEL_RECORD_SITE, .words = {texts[i][2]}});
		end_file(made);
		if (i + 1 < COUNT_OF(texts))
			list_file(made);
		EXPECT_EQ(made->count, COUNT_OF(plans[i]));
		for (size_t record = 0; record < made->count; record++)
			plans[i][record] = made->records[record];
		file = made;
	}
	keep_ram();
}

static uint64_t any_page(struct choices *choices)
{
	static const uint64_t others[] = {VMALLOC, VMALLOC + BLOCK, TEXT_ADDRESS, LINEAR(DATA), 0};

	return ONE_IN(8) ? ONE_OF(others) : MODULE + PAGES(choose(choices, TEXT_PAGES));
}

/* It may leave out a step. Later ones may finish what it has begun. */
static void load(struct choices *choices)
{
	const struct keel_record *plan = ONE_OF(plans);
	uint64_t page = any_page(choices);
	uint64_t left_out = choose(choices, 24);
	const uint64_t steps[][3] = {
		{KEEL_CODE_BEGIN},
		{KEEL_CODE_ADD_PAGE, page, frame_like(choices, FRAME_TYPE, FRAME_FREE)},
		{KEEL_CODE_ADD_BASE, page},
		{KEEL_CODE_ADD_BASE, page + PAGES(1) - 4},
		{KEEL_CODE_APPEND, LIST, BODY_SIZE},
		{KEEL_CODE_LINK, LIST + BODY_SIZE, sizeof(plans[0])},
		{KEEL_CODE_VERIFY},
	};

	__builtin_memcpy(host_memory(LIST), file->body, BODY_SIZE);
	__builtin_memcpy(host_memory(LIST + BODY_SIZE), plan, sizeof(plans[0]));
	for (size_t i = 0; i < COUNT_OF(steps); i++) {
		if (i != left_out)
			call(KEEL_CALL_CODE, steps[i][0], steps[i][1], steps[i][2]);
	}
}

static struct request any_request(struct choices *choices)
{
	uint64_t kind = choose(choices, 10);
	uint64_t page = any_page(choices);
	struct request request = {KEEL_CALL_CODE, {KEEL_CODE_MAP, page}};

	judge_text(UNLISTED);
	if (kind < 3) {
		load(choices);
	} else if (kind == 3) {
		request.arguments[0] = KEEL_CODE_FLIP_SITE;
		request.arguments[1] = ONE_IN(4) ? KERNEL_SITE : page + PAGES(1) - 4;
	} else if (kind == 4) {
		request.arguments[0] = KEEL_CODE_UNMAP;
	} else if (kind == 5) {
		request = wild_request(choices);
		request.number = KEEL_CALL_CODE;
		request.arguments[0] = choose(choices, KEEL_CODE_UNMAP + 2);
	} else if (kind == 6) {
		phys_t slot = kernel_slot(MODULE + PAGES(choose(choices, TEXT_PAGES)), 3);

		request = (struct request){KEEL_CALL_SET_ENTRY,
					   {slot, descriptor_for(choices, slot)}};
	} else {
		request = next_request(choices);
	}
	return request;
}

void fuzz_one(const uint8_t *bytes, size_t size)
{
	play(bytes, size, any_request);
	judge_text(UNLISTED);
	if (hash_of(bytes, size) % 4 == 0)
		EXPECT_EQ(audit_tables().disagreements, 0);
}
