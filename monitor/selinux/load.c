// SPDX-License-Identifier: BSD-3-Clause
/*
 * R9: how policies and modules get in. An image is copied and hashed a page at a time into the
 * spare of two buffers, and judged there. Until the commit, the running policy is not touched.
 */
#include <bearssl_hash.h>
#include <keel/counter.h>

#include "cache.h"
#include "copy.h"
#include "log.h"
#include "state.h"

#define TRAILER_MAGIC UINT64_C(0x314749534c45454b) /* "KEELSIG1" */

/* Ends an update, and signs all that comes before it. */
struct trailer {
	uint64_t magic;
	struct signature signature;
};

enum stage {
	STAGE_EMPTY,
	STAGE_MODULE,
	STAGE_POLICY,
	STAGE_UNCOUNTED, /* verified, and waiting for the rollback counter */
	STAGE_VERIFIED,
};

/* The policy changes only under both locks, so this one is enough to read its header. */
static struct staging {
	uint32_t lock;
	enum stage stage;
	uint8_t *spare;
	uint8_t *live;
	size_t size;
	size_t filled;
	size_t hashed_size;
	br_sha256_context hash;
	struct digest digest;
	struct policy verified;
} staging;

void staging_init(uint8_t *first_image, uint8_t *second_image)
{
	staging.stage = STAGE_EMPTY;
	staging.size = staging.filled = 0;
	staging.spare = first_image;
	staging.live = second_image;
}

static enum keel_status status_of(enum policy_fault fault, bool module)
{
	switch (fault) {
	case POLICY_OK:
		return KEEL_OK;
	case POLICY_BAD_VERSION:
		return module ? KEEL_MODULE_BAD_VERSION : KEEL_POLICY_BAD_VERSION;
	case POLICY_BAD_FEATURE:
		return module ? KEEL_MODULE_MALFORMED : KEEL_POLICY_BAD_FEATURE;
	case POLICY_TRUNCATED:
		return module ? KEEL_MODULE_TRUNCATED : KEEL_POLICY_TRUNCATED;
	case POLICY_TOO_LARGE:
		return module ? KEEL_MODULE_TOO_LARGE : KEEL_POLICY_TOO_LARGE;
	case POLICY_NO_MODULES:
		return KEEL_POLICY_TAKES_NO_MODULES;
	case POLICY_UNKNOWN_NAME:
		return KEEL_MODULE_UNKNOWN_NAME;
	case POLICY_UNBOUNDED:
		return KEEL_MODULE_OUT_OF_BOUNDS;
	case POLICY_NAME_TAKEN:
		return KEEL_MODULE_NAME_TAKEN;
	case POLICY_MODULES_FULL:
		return KEEL_TOO_MANY_MODULES;
	case POLICY_NO_SUCH_MODULE:
		return KEEL_NO_SUCH_MODULE;
	default:
		return module ? KEEL_MODULE_MALFORMED : KEEL_POLICY_MALFORMED;
	}
}

static bool is_update(void)
{
	return selinux.generation != 0;
}

static enum keel_status begin(enum stage stage, uint64_t size)
{
	size_t trailer = is_update() ? sizeof(struct trailer) : 0;

	if (stage == STAGE_MODULE && size > KEEL_MODULE_SIZE_MAX)
		return KEEL_MODULE_TOO_LARGE;
	if (size > selinux.authority.capacity + trailer)
		return KEEL_POLICY_TOO_LARGE;
	staging.stage = stage;
	staging.size = (size_t)size;
	staging.filled = 0;
	staging.hashed_size = stage == STAGE_POLICY && size > trailer ? (size_t)size - trailer : 0;
	br_sha256_init(&staging.hash);
	return KEEL_OK;
}

static enum keel_status append(phys_t bytes, uint64_t length)
{
	uint8_t *place = staging.spare + staging.filled;
	size_t unhashed =
		staging.hashed_size > staging.filled ? staging.hashed_size - staging.filled : 0;

	if (length > KEEL_APPEND_MAX || length > staging.size - staging.filled ||
	    !copy_from_kernel(place, bytes, length))
		return KEEL_BAD_ARGUMENT;

	uint64_t start = arch_now();

	br_sha256_update(&staging.hash, place, length < unhashed ? (size_t)length : unhashed);
	selinux.published->hash_ticks += arch_now() - start;
	staging.filled += (size_t)length;
	return KEEL_OK;
}

static enum keel_status open_staged(size_t size)
{
	return status_of(policy_open(&staging.verified, staging.spare, size, selinux.store->modules,
				     COUNT_OF(selinux.store->modules)),
			 false);
}

static enum keel_status verify_first(void)
{
	enum keel_status status = open_staged(staging.size);

	if (status == KEEL_OK && __builtin_memcmp(&staging.digest, &selinux.authority.first,
						  sizeof(staging.digest)) != 0)
		return KEEL_POLICY_NOT_IN_MANIFEST;
	return status;
}

/* The form is judged first, so that a file which was cut short is not called unsigned. */
static enum keel_status verify_update(void)
{
	struct trailer trailer = {0};

	if (staging.hashed_size)
		__builtin_memcpy(&trailer, staging.spare + staging.hashed_size, sizeof(trailer));

	bool is_signed = trailer.magic == TRAILER_MAGIC;
	enum keel_status status = open_staged(is_signed ? staging.hashed_size : staging.size);

	if (status != KEEL_OK)
		return status;
	if (!is_signed)
		return KEEL_POLICY_UNSIGNED;
	if (!signature_is_valid(&selinux.authority.key, &staging.digest, &trailer.signature))
		return KEEL_POLICY_BAD_SIGNATURE;
	if (staging.verified.header->serial <= selinux.policy.header->serial)
		return KEEL_POLICY_NOT_NEWER;
	return KEEL_OK;
}

static enum keel_status verify(void)
{
	if (staging.stage != STAGE_POLICY)
		return KEEL_BAD_ARGUMENT;
	if (staging.filled != staging.size)
		return KEEL_POLICY_TRUNCATED;
	br_sha256_out(&staging.hash, &staging.digest);

	enum keel_status status = is_update() ? verify_update() : verify_first();

	if (status != KEEL_OK)
		return status;
	staging.stage = is_update() && selinux.counter_key ? STAGE_UNCOUNTED : STAGE_VERIFIED;
	selinux.published->binary_offset = staging.verified.header->sections[SECTION_BINARY].offset;
	selinux.published->binary_size = staging.verified.header->sections[SECTION_BINARY].size;
	return KEEL_OK;
}

static struct keel_count count_at(uint64_t serial)
{
	struct keel_count count = {.magic = KEEL_COUNT_MAGIC, .serial = serial};

	__builtin_memcpy(count.boot_nonce, selinux.boot_nonce, sizeof(count.boot_nonce));
	__builtin_memcpy(count.policy_key, &selinux.authority.key, sizeof(count.policy_key));
	return count;
}

static struct reply draft_receipt(phys_t buffer)
{
	if (staging.stage != STAGE_UNCOUNTED)
		return reply_ok(0);

	struct keel_receipt receipt = {.count = count_at(0)};

	__builtin_memcpy(receipt.signature, staging.spare + staging.size - sizeof(struct signature),
			 sizeof(struct signature));
	return copy_to_kernel(buffer, &receipt, sizeof(receipt)) ? reply_ok(1)
								 : reply_with(KEEL_BAD_ARGUMENT);
}

/* The counter must stand at the update's serial: if it were lower, it would forget the update. */
static enum keel_status take_receipt(phys_t buffer)
{
	struct keel_receipt receipt;
	struct digest digest;

	if (staging.stage != STAGE_UNCOUNTED ||
	    !copy_from_kernel(&receipt, buffer, sizeof(receipt)))
		return KEEL_BAD_ARGUMENT;

	struct keel_count count = count_at(receipt.count.serial);
	br_sha256_context hash;

	br_sha256_init(&hash);
	br_sha256_update(&hash, &count, sizeof(count));
	br_sha256_out(&hash, &digest);
	if (!signature_is_valid(selinux.counter_key, &digest, (const void *)receipt.signature) ||
	    count.serial < staging.verified.header->serial)
		return KEEL_POLICY_NOT_COUNTED;
	if (count.serial > staging.verified.header->serial)
		return KEEL_POLICY_ROLLED_BACK;
	staging.stage = STAGE_VERIFIED;
	return KEEL_OK;
}

/* The cache goes first: whoever sees the new generation must find no old answer. */
static void begin_generation(void)
{
	uint32_t modules = 0;

	for (uint32_t slot = 0; slot < selinux.policy.module_slots; slot++)
		modules += module_package(&selinux.policy, slot) != NULL;
	STORE(&selinux.published->modules, modules);
	sids_forget_contexts();
	cache_clear();
	STORE_RELEASE(&selinux.published->generation, (uint32_t)++selinux.generation);
}

static void adopt_verified(void)
{
	const struct image_header *header = staging.verified.header;
	struct keel_policy *published = selinux.published;
	uint32_t flags = published->flags & ~KEEL_POLICY_ALLOW_UNKNOWN;
	uint8_t *old = staging.live;

	staging.live = staging.spare;
	staging.spare = old;
	selinux.policy = staging.verified;
	classes_unbind();
	/* A module that the new policy does not suit stays installed, with its types invalid. */
	for (uint32_t slot = 0; slot < selinux.policy.module_slots; slot++)
		module_relink(&selinux.policy, slot);
	STORE(&published->flags,
	      header->flags & IMAGE_ALLOW_UNKNOWN ? flags | KEEL_POLICY_ALLOW_UNKNOWN : flags);
	STORE(&published->capabilities, header->capabilities);
	STORE(&published->serial, header->serial);
	__builtin_memcpy(published->sha256, &staging.digest, sizeof(published->sha256));
}

static enum keel_status commit(void)
{
	enum keel_status status = KEEL_OK;

	if (staging.stage == STAGE_VERIFIED)
		adopt_verified();
	else if (staging.stage == STAGE_MODULE)
		status =
			status_of(module_add(&selinux.policy, staging.spare, staging.filled), true);
	else
		status = staging.stage == STAGE_UNCOUNTED ? KEEL_POLICY_NOT_COUNTED
							  : KEEL_BAD_ARGUMENT;
	if (status != KEEL_OK)
		return status;
	begin_generation();
	return begin(STAGE_EMPTY, 0);
}

static enum keel_status enforce(uint64_t on)
{
	if (!on)
		return KEEL_ALWAYS_ENFORCING;
	STORE_RELEASE(&selinux.published->enforcing, 1);
	return KEEL_OK;
}

static enum keel_status remove_module(phys_t package, uint64_t length)
{
	if (length > KEEL_TEXT_MAX || !copy_from_kernel(selinux.store->text, package, length))
		return KEEL_BAD_ARGUMENT;

	enum policy_fault fault =
		module_remove(&selinux.policy, selinux.store->text, (size_t)length);

	if (fault == POLICY_OK)
		begin_generation();
	return status_of(fault, true);
}

static struct reply read_module(phys_t buffer, uint64_t first)
{
	for (uint64_t slot = first; slot < selinux.policy.module_slots; slot++) {
		const struct module *module = &selinux.policy.modules[slot];
		const char *package = module_package(&selinux.policy, (uint32_t)slot);

		if (!package)
			continue;

		struct keel_module_entry entry = {
			.types = module->image.header.type_count,
			.active = module->linked,
		};

		for (size_t i = 0; i < sizeof(entry.package) - 1 && package[i]; i++)
			entry.package[i] = package[i];
		if (!copy_to_kernel(buffer, &entry, sizeof(entry)))
			return reply_with(KEEL_BAD_ARGUMENT);
		return reply_ok((uintptr_t)slot + 1);
	}
	return reply_ok(0);
}

/* The steps that hold up decisions. Hashing and checking a signature do not. */
static struct reply step_under_lock(uint64_t step, uint64_t a, uint64_t b)
{
	struct reply reply = reply_with(KEEL_BAD_ARGUMENT);

	spin_lock(&selinux.lock);
	if (step == KEEL_STEP_DESCRIBE_CLASS && monitor.phase != PHASE_LOCKED)
		reply.status = classes_describe(a, b);
	else if (step == KEEL_STEP_COMMIT)
		reply.status = commit();
	else if (step == KEEL_STEP_ENFORCE)
		reply.status = enforce(a);
	else if (step == KEEL_STEP_REMOVE_MODULE)
		reply.status = remove_module(a, b);
	else if (step == KEEL_STEP_READ_MODULE)
		reply = read_module(a, b);
	spin_unlock(&selinux.lock);
	return reply;
}

static struct reply take_step(uint64_t step, uint64_t a, uint64_t b)
{
	bool needs_policy = step == KEEL_STEP_BEGIN_MODULE || step >= KEEL_STEP_ENFORCE;

	if (monitor.phase != PHASE_LOCKED && step != KEEL_STEP_DESCRIBE_CLASS)
		return reply_with(KEEL_NO_SUCH_CALL);
	if (!selinux.store || (needs_policy && !selinux.generation))
		return reply_with(KEEL_NO_POLICY);
	if (!selinux.store_is_ready)
		store_init();

	switch (step) {
	case KEEL_STEP_BEGIN_POLICY:
		return reply_with(begin(STAGE_POLICY, a));
	case KEEL_STEP_BEGIN_MODULE:
		return reply_with(begin(STAGE_MODULE, a));
	case KEEL_STEP_APPEND:
		return reply_with(append(a, b));
	case KEEL_STEP_VERIFY:
		return reply_with(verify());
	case KEEL_STEP_DRAFT_RECEIPT:
		return draft_receipt(a);
	case KEEL_STEP_TAKE_RECEIPT:
		return reply_with(take_receipt(a));
	default:
		return step_under_lock(step, a, b);
	}
}

NOINLINE struct reply selinux_manage(struct cpu *cpu, uint64_t step, uint64_t a, uint64_t b)
{
	spin_lock(&staging.lock);

	struct reply reply = take_step(step, a, b);

	spin_unlock(&staging.lock);
	if (reply.status != KEEL_OK)
		return refuse(cpu, (enum keel_status)reply.status, 0, step, a);
	return reply;
}
