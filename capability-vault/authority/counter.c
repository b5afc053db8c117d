// SPDX-License-Identifier: BSD-3-Clause
#include "counter.h"

#include <string.h>
#include <util.h>

#include "storage.h"

void update_append(struct update *update, const uint8_t *bytes, size_t size)
{
	uint8_t *kept = (uint8_t *)&update->header + update->header_size;
	size_t kept_size = MIN(size, sizeof(update->header) - update->header_size);

	if (!update->hash)
		update->hash = digest_begin();
	/* The serial that counts must be the one that was hashed. */
	memcpy(kept, bytes, kept_size);
	update->header_size += kept_size;
	TEE_DigestUpdate(update->hash, kept, kept_size);
	TEE_DigestUpdate(update->hash, bytes + kept_size, size - kept_size);
}

void update_discard(struct update *update)
{
	TEE_FreeOperation(update->hash);
	*update = (struct update){0};
}

/* Without this, whoever can call could raise the counter past every update to come. */
static bool is_genuine(struct update *update, const uint8_t *key, const uint8_t *signature)
{
	uint8_t digest[DIGEST_SIZE];
	size_t size = sizeof(digest);

	if (update->header_size < sizeof(update->header) || update->header.magic != IMAGE_MAGIC ||
	    update->header.version != IMAGE_VERSION)
		return false;
	must(TEE_DigestDoFinal(update->hash, NULL, 0, digest, &size));
	return is_signed(key, digest, signature);
}

TEE_Result counter_advance(struct update *update, struct keel_receipt *receipt)
{
	struct keel_count *count = &receipt->count;
	struct record_name name = {.kind = RECORD_COUNTER};
	uint64_t serial = update->header.serial;
	bool genuine = is_genuine(update, count->policy_key, receipt->signature);

	update_discard(update);
	if (!genuine)
		return TEE_ERROR_SIGNATURE_INVALID;
	digest_of(count->policy_key, sizeof(count->policy_key), name.owner);
	count->magic = KEEL_COUNT_MAGIC;
	count->serial = 0;

	TEE_Result result = record_read(&name, &count->serial, sizeof(count->serial));

	if (result == TEE_ERROR_ITEM_NOT_FOUND || (!result && serial > count->serial)) {
		count->serial = serial;
		result = record_write(&name, &serial, sizeof(serial));
	}
	if (!result)
		sign(count, sizeof(*count), receipt->signature);
	return result;
}
