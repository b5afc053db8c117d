// SPDX-License-Identifier: BSD-3-Clause
#include "signatures.h"

#include <ticket_key.h>

#define KEY_BITS 256
#define NUMBER_SIZE 32

static const struct {
	uint8_t public[KEY_SIZE];
	uint8_t private[NUMBER_SIZE];
} ticket_key = {{TICKET_KEY_PUBLIC}, {TICKET_KEY_PRIVATE}};

TEE_OperationHandle digest_begin(void)
{
	TEE_OperationHandle hash = TEE_HANDLE_NULL;

	must(TEE_AllocateOperation(&hash, TEE_ALG_SHA256, TEE_MODE_DIGEST, 0));
	return hash;
}

void digest_of(const void *bytes, size_t size, uint8_t digest[DIGEST_SIZE])
{
	TEE_OperationHandle hash = digest_begin();
	size_t digest_size = DIGEST_SIZE;

	must(TEE_DigestDoFinal(hash, bytes, size, digest, &digest_size));
	TEE_FreeOperation(hash);
}

/* It signs if there is a private half, and otherwise verifies. */
static TEE_OperationHandle use_key(const uint8_t *public, const uint8_t *private)
{
	TEE_OperationHandle ecdsa = TEE_HANDLE_NULL;
	TEE_ObjectHandle key = TEE_HANDLE_NULL;
	TEE_Attribute parts[4];

	TEE_InitValueAttribute(&parts[0], TEE_ATTR_ECC_CURVE, TEE_ECC_CURVE_NIST_P256, 0);
	TEE_InitRefAttribute(&parts[1], TEE_ATTR_ECC_PUBLIC_VALUE_X, public, NUMBER_SIZE);
	TEE_InitRefAttribute(&parts[2], TEE_ATTR_ECC_PUBLIC_VALUE_Y, public + NUMBER_SIZE,
			     NUMBER_SIZE);
	TEE_InitRefAttribute(&parts[3], TEE_ATTR_ECC_PRIVATE_VALUE, private, NUMBER_SIZE);
	must(TEE_AllocateTransientObject(
		private ? TEE_TYPE_ECDSA_KEYPAIR : TEE_TYPE_ECDSA_PUBLIC_KEY, KEY_BITS, &key));
	must(TEE_PopulateTransientObject(key, parts, private ? 4 : 3));
	must(TEE_AllocateOperation(&ecdsa, TEE_ALG_ECDSA_SHA256,
				   private ? TEE_MODE_SIGN : TEE_MODE_VERIFY, KEY_BITS));
	must(TEE_SetOperationKey(ecdsa, key));
	TEE_FreeTransientObject(key);
	return ecdsa;
}

void sign(const void *message, size_t size, uint8_t signature[SIGNATURE_SIZE])
{
	TEE_OperationHandle ecdsa = use_key(ticket_key.public, ticket_key.private);
	uint8_t digest[DIGEST_SIZE];
	size_t signature_size = SIGNATURE_SIZE;

	digest_of(message, size, digest);
	must(TEE_AsymmetricSignDigest(ecdsa, NULL, 0, digest, sizeof(digest), signature,
				      &signature_size));
	TEE_FreeOperation(ecdsa);
}

bool is_signed(const uint8_t key[KEY_SIZE], const uint8_t digest[DIGEST_SIZE],
	       const uint8_t signature[SIGNATURE_SIZE])
{
	TEE_OperationHandle ecdsa = use_key(key, NULL);
	TEE_Result result = TEE_AsymmetricVerifyDigest(ecdsa, NULL, 0, digest, DIGEST_SIZE,
						       signature, SIGNATURE_SIZE);

	TEE_FreeOperation(ecdsa);
	return result == TEE_SUCCESS;
}
