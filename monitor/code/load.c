// SPDX-License-Identifier: BSD-3-Clause
/*
 * One load at a time. Each byte of the file is copied once, hashed, and then used, so the text
 * is made from just what is verified. A refusal of any step up to VERIFY ends the load.
 */
#include <bearssl_hash.h>

#include "copy.h"
#include "link.h"
#include "log.h"

enum stage {
	STAGE_NONE,
	STAGE_READING, /* takes pages, bases, and the file up to its plan */
	STAGE_LINKING,
	STAGE_LINKED,
	STAGE_VERIFIED,
};

static const struct code_authority *authority;
static const uint8_t *kernel_hash;
static uint32_t lock;
static bool closed;

static struct {
	enum stage stage;
	br_sha256_context hash;
	uint64_t plan_offset;
	size_t mapped;
	struct linker linker;
	struct keel_record chunk[KEEL_APPEND_MAX / sizeof(struct keel_record)];
} load;

void code_init(const struct code_authority *given, const uint8_t *kernel_sha256)
{
	require(given->listed_count <= CODE_LISTED_MAX, "the manifest lists too many modules",
		given->listed_count);
	authority = given;
	kernel_hash = kernel_sha256;
}

static enum keel_status begin(void)
{
	struct linker *linker = &load.linker;

	while (linker->page_count > load.mapped)
		text_free_frame(linker->pages[--linker->page_count].frame);
	linker->page_count = 0;
	linker->bases[KEEL_BASE_KERNEL] = monitor.kernel.text.start + monitor.kernel.image_offset;
	linker->base_count = KEEL_BASES_KNOWN;
	linker->next = 0;
	linker->page = 0;
	linker->used = 0;
	load.mapped = 0;
	load.plan_offset = 0;
	load.stage = STAGE_READING;
	br_sha256_init(&load.hash);
	return KEEL_OK;
}

static enum keel_status add_page(struct cpu *cpu, uint64_t address, phys_t frame)
{
	if (load.linker.page_count == KEEL_CODE_PAGES_MAX)
		return KEEL_TOO_MUCH_CODE;
	if (address % PAGE_SIZE)
		return KEEL_BAD_ARGUMENT;
	if (!text_take_frame(cpu, frame))
		return KEEL_FRAME_IN_USE;
	load.linker.pages[load.linker.page_count++] = (struct code_page){address, frame};
	return KEEL_OK;
}

static enum keel_status add_base(uint64_t value)
{
	if (load.linker.base_count == KEEL_CODE_BASES_MAX)
		return KEEL_TOO_MUCH_CODE;
	load.linker.bases[load.linker.base_count++] = value;
	return KEEL_OK;
}

static bool take_chunk(phys_t bytes, uint64_t length)
{
	if (length > sizeof(load.chunk) || !copy_from_kernel(load.chunk, bytes, length))
		return false;
	br_sha256_update(&load.hash, load.chunk, (size_t)length);
	return true;
}

static enum keel_status append(phys_t bytes, uint64_t length)
{
	load.plan_offset += length;
	return take_chunk(bytes, length) ? KEEL_OK : KEEL_BAD_ARGUMENT;
}

static enum keel_status read_head(const struct keel_record *head)
{
	if (head->kind != KEEL_RECORD_HEAD)
		return KEEL_CODE_MALFORMED;
	if (head->detail != KEEL_PLAN_VERSION)
		return KEEL_CODE_BAD_VERSION;
	if (__builtin_memcmp(head->words, kernel_hash, sizeof(head->words)) != 0)
		return KEEL_CODE_OTHER_KERNEL;
	load.stage = STAGE_LINKING;
	return KEEL_OK;
}

/* The file's last record says where its plan starts, so the kernel can skip no part of it. */
static enum keel_status read_record(const struct keel_record *record)
{
	if (load.stage == STAGE_READING)
		return read_head(record);
	if (load.stage != STAGE_LINKING)
		return KEEL_CODE_MALFORMED;
	if (record->kind != KEEL_RECORD_END)
		return link_record(&load.linker, record);
	load.stage = STAGE_LINKED;
	return record->words[0] == load.plan_offset ? KEEL_OK : KEEL_CODE_MALFORMED;
}

static enum keel_status link_chunk(phys_t records, uint64_t length)
{
	if (length % sizeof(struct keel_record) || !take_chunk(records, length))
		return KEEL_BAD_ARGUMENT;

	enum keel_status status = KEEL_OK;

	for (size_t i = 0; i < length / sizeof(struct keel_record) && status == KEEL_OK; i++)
		status = read_record(&load.chunk[i]);
	return status;
}

static enum keel_status check_authority(phys_t signed_with)
{
	struct digest digest;
	struct signature signature;

	br_sha256_out(&load.hash, &digest);
	for (uint32_t i = 0; i < authority->listed_count; i++) {
		if (!__builtin_memcmp(&digest, &authority->listed[i], sizeof(digest)))
			return KEEL_OK;
	}
	if (!signed_with || !authority->has_key)
		return KEEL_CODE_NOT_LISTED;
	if (!copy_from_kernel(&signature, signed_with, sizeof(signature)))
		return KEEL_BAD_ARGUMENT;
	return signature_is_valid(&authority->key, &digest, &signature) ? KEEL_OK
									: KEEL_CODE_BAD_SIGNATURE;
}

/* A file that was only appended gets its answer too, so that Linux need parse no other. */
static enum keel_status verify(phys_t signed_with)
{
	enum keel_status status = check_authority(signed_with);

	load.stage = status == KEEL_OK && load.stage == STAGE_LINKED ? STAGE_VERIFIED : STAGE_NONE;
	return status;
}

static enum keel_status close_for_good(void)
{
	closed = true;
	load.stage = STAGE_NONE;
	return KEEL_OK;
}

static struct reply map_next(struct cpu *cpu)
{
	const struct code_page *page = &load.linker.pages[load.mapped];
	struct reply reply = text_map(cpu, page->address, page->frame);

	if (reply.status == KEEL_OK)
		load.mapped++;
	return reply;
}

static enum keel_status stage_step(struct cpu *cpu, uint64_t step, uint64_t a, uint64_t b)
{
	bool reading = load.stage == STAGE_READING;

	if (step == KEEL_CODE_BEGIN && monitor.phase == PHASE_LOCKED && !closed)
		return begin();
	if (step == KEEL_CODE_ADD_PAGE && reading)
		return add_page(cpu, a, b);
	if (step == KEEL_CODE_ADD_BASE && reading)
		return add_base(a);
	if (step == KEEL_CODE_APPEND && reading)
		return append(a, b);
	if (step == KEEL_CODE_LINK && (reading || load.stage == STAGE_LINKING))
		return link_chunk(a, b);
	if (step == KEEL_CODE_VERIFY && (reading || load.stage == STAGE_LINKED))
		return verify(a);
	return step == KEEL_CODE_CLOSE ? close_for_good() : KEEL_NO_SUCH_CALL;
}

static struct reply take_step(struct cpu *cpu, uint64_t step, uint64_t a, uint64_t b)
{
	if (step == KEEL_CODE_LIST_SITE && monitor.phase == PHASE_SEALED)
		return text_list_site(cpu, a, b);
	if (step == KEEL_CODE_FLIP_SITE)
		return text_flip_site(cpu, a);
	if (step == KEEL_CODE_UNMAP)
		return text_unmap(cpu, a);
	if (step == KEEL_CODE_MAP && load.stage == STAGE_VERIFIED &&
	    load.mapped < load.linker.page_count)
		return map_next(cpu);

	enum keel_status status = stage_step(cpu, step, a, b);

	if (status == KEEL_OK)
		return reply_ok(0);
	load.stage = STAGE_NONE;
	return refuse(cpu, status, a, b, step);
}

struct reply code_call(struct cpu *cpu, uint64_t step, uint64_t a, uint64_t b)
{
	spin_lock(&lock);

	struct reply reply = take_step(cpu, step, a, b);

	spin_unlock(&lock);
	return reply;
}
