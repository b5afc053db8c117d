// SPDX-License-Identifier: BSD-3-Clause
#include "machine.h"

#include <bearssl.h>
#include <string.h>

#include "audit.h"
#include "instructions.h"
#include "oracle.h"

#define RECORDS_IN_CHUNK (KEEL_APPEND_MAX / sizeof(struct keel_record))

struct code_authority manifest_code;
struct range last_code_change;
static const uint8_t kernel_sha256[32] = "the kernel that is running";
static size_t frames_taken;

bool arch_allows_code(uint32_t word, uint32_t next)
{
	return !(scan_classify_word(word, next) & FORBIDDEN_AT_EL1);
}

void arch_code_changed(struct range range)
{
	last_code_change = range;
}

struct reply step(uint64_t which, uint64_t a, uint64_t b)
{
	uint64_t refusals = shared_log()->refusals;
	struct reply reply = code_call(&host.cpus[0].core, which, a, b);

	EXPECT_EQ(shared_log()->refusals, refusals + (reply.status != KEEL_OK));
	if (shared_log()->locked && which != KEEL_CODE_ADD_BASE && which != KEEL_CODE_ADD_PAGE) {
		oracle_check();
		EXPECT_EQ(audit_tables().disagreements, 0);
	}
	return reply;
}

static br_ec_private_key private_key(uint8_t *number)
{
	return (br_ec_private_key){BR_EC_secp256r1, number, 1};
}

void seal_with_code(void)
{
	uint8_t number = OWNERS_KEY + 1, point[BR_EC_KBUF_PUB_MAX_SIZE];

	br_ec_p256_m31.mulgen(point, &number, 1, BR_EC_secp256r1);
	memcpy(&manifest_code.key, point + 1, sizeof(manifest_code.key));
	manifest_code.has_key = true;
	code_init(&manifest_code, kernel_sha256);
	boot_to_seal();
}

void boot_with_code(void)
{
	seal_with_code();
	kernel_lock();
}

void add_record(struct file *file, struct keel_record record)
{
	EXPECT(file->count < COUNT_OF(file->records));
	file->records[file->count++] = record;
}

struct file *new_file(void)
{
	static struct file file;

	file = (struct file){.body = "what stands for an ELF file"};
	add_record(&file, (struct keel_record){KEEL_RECORD_HEAD, KEEL_PLAN_VERSION, 0, {0}});
	memcpy(file.records[0].words, kernel_sha256, sizeof(file.records[0].words));
	add_record(&file, (struct keel_record){.kind = KEEL_RECORD_BASE});
	add_record(&file, (struct keel_record){.kind = KEEL_RECORD_SECTION, .base = FIRST_BASE});
	return &file;
}

void add_word(struct file *file, uint32_t word)
{
	add_record(file, (struct keel_record){KEEL_RECORD_TEXT, 1, 0, {word}});
}

void add_field(struct file *file, uint16_t base, int32_t addend, uint32_t shape, uint8_t flags)
{
	add_record(file,
		   (struct keel_record){KEEL_RECORD_FIELD, flags, base, {(uint32_t)addend, shape}});
}

void end_file(struct file *file)
{
	add_record(file, (struct keel_record){.kind = KEEL_RECORD_END, .words = {BODY_SIZE}});
}

static struct digest digest_of(const struct file *file)
{
	br_sha256_context hash;
	struct digest digest;

	br_sha256_init(&hash);
	br_sha256_update(&hash, file->body, sizeof(file->body));
	br_sha256_update(&hash, file->records, file->count * sizeof(file->records[0]));
	br_sha256_out(&hash, &digest);
	return digest;
}

void list_file(const struct file *file)
{
	EXPECT(manifest_code.listed_count < CODE_LISTED_MAX);
	manifest_code.listed[manifest_code.listed_count++] = digest_of(file);
}

phys_t sign_file(const struct file *file, uint8_t key)
{
	uint8_t number = key + 1;
	br_ec_private_key secret = private_key(&number);
	struct digest digest = digest_of(file);

	EXPECT_EQ(br_ecdsa_i31_sign_raw(&br_ec_p256_m31, &br_sha256_vtable, &digest, &secret,
					host_memory(DATA + PAGES(2))),
		  sizeof(struct signature));
	return DATA + PAGES(2);
}

phys_t free_frame(void)
{
	EXPECT(frames_taken < MMU_SLOTS / 2);
	return POOL + BLOCK / 2 + PAGES(frames_taken++);
}

phys_t in_kernel(const void *bytes, size_t size)
{
	memcpy(host_memory(DATA), bytes, size);
	return DATA;
}

phys_t begin_at(uint64_t address, size_t pages)
{
	phys_t first = free_frame();

	OK(step(KEEL_CODE_BEGIN, 0, 0));
	for (size_t i = 0; i < pages; i++)
		OK(step(KEEL_CODE_ADD_PAGE, address + PAGES(i), i ? free_frame() : first));
	OK(step(KEEL_CODE_ADD_BASE, address, 0));
	return first;
}

struct reply send_body(const struct file *file)
{
	return step(KEEL_CODE_APPEND, in_kernel(file->body, BODY_SIZE), BODY_SIZE);
}

struct reply send_records(const struct file *file, size_t first, size_t end)
{
	struct reply reply = reply_ok(0);

	for (; first < end && reply.status == KEEL_OK; first += RECORDS_IN_CHUNK) {
		size_t count = end - first < RECORDS_IN_CHUNK ? end - first : RECORDS_IN_CHUNK;
		size_t size = count * sizeof(file->records[0]);

		reply = step(KEEL_CODE_LINK, in_kernel(&file->records[first], size), size);
	}
	return reply;
}

struct reply send_file(const struct file *file)
{
	OK(send_body(file));
	return send_records(file, 0, file->count);
}

phys_t verify_at(struct file *file, uint64_t address, size_t pages)
{
	phys_t frame = begin_at(address, pages);

	end_file(file);
	list_file(file);
	OK(send_file(file));
	OK(step(KEEL_CODE_VERIFY, 0, 0));
	return frame;
}

uint32_t word_in(phys_t frame, size_t index)
{
	return ((const uint32_t *)host_memory(frame))[index];
}

bool is_executable(uint64_t address)
{
	uint64_t entry = peek(kernel_slot(address, 3));

	return (entry & MMU_VALID) && !(entry & MMU_STOPS_KERNEL);
}
