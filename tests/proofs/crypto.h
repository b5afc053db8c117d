/* SPDX-License-Identifier: BSD-3-Clause */
/* Any hash and any verdict on a signature, with a record of what they were asked. */
#ifndef PROOF_CRYPTO_H
#define PROOF_CRYPTO_H

#include <bearssl_hash.h>

#include "service.h"
#include "signature.h"

/* Stands for every byte of a message: the harness picks `position`. */
static struct {
	uint64_t position;
	uint64_t length;
	uint8_t byte;
	struct digest digest; /* the last one made */
} hashed;

/* NULL until a signature is accepted. */
static const struct public_key *signer;

void br_sha256_init(br_sha256_context *context)
{
	hashed.length = 0;
}

void br_sha224_update(br_sha256_context *context, const void *bytes, size_t length)
{
	PROVE(!length || __CPROVER_r_ok(bytes, length), "what is hashed can be read");
	if (hashed.position - hashed.length < length)
		hashed.byte = ((const uint8_t *)bytes)[hashed.position - hashed.length];
	hashed.length += length;
}

void br_sha256_out(const br_sha256_context *context, void *out)
{
	hashed.digest = ANY(struct digest);
	*(struct digest *)out = hashed.digest;
}

bool signature_is_valid(const struct public_key *key, const struct digest *digest,
			const struct signature *signature)
{
	uint32_t at = any_in(0, sizeof(*digest));

	PROVE(__CPROVER_r_ok(key, sizeof(*key)) && __CPROVER_r_ok(signature, sizeof(*signature)),
	      "a key and a signature can be read");
	PROVE(digest->bytes[at] == hashed.digest.bytes[at],
	      "a signature is checked against the last digest");
	signer = ANY_BOOL() ? key : NULL;
	return signer;
}

#endif
