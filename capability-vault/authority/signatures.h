/* SPDX-License-Identifier: BSD-3-Clause */
/* ECDSA over P-256 and SHA-256, by OP-TEE. A key is x then y, and a signature r then s. */
#ifndef AUTHORITY_SIGNATURES_H
#define AUTHORITY_SIGNATURES_H

#include <tee_internal_api.h>

#define DIGEST_SIZE 32
#define KEY_SIZE 64
#define SIGNATURE_SIZE 64

/* For a call that fails only for want of memory: the instance ends, and so does the request. */
static inline void must(TEE_Result result)
{
	if (result)
		TEE_Panic(result);
}

TEE_OperationHandle digest_begin(void);
void digest_of(const void *bytes, size_t size, uint8_t digest[DIGEST_SIZE]);

/* With the key that the manifest pins. Each kind of message must begin with its own magic. */
void sign(const void *message, size_t size, uint8_t signature[SIGNATURE_SIZE]);
bool is_signed(const uint8_t key[KEY_SIZE], const uint8_t digest[DIGEST_SIZE],
	       const uint8_t signature[SIGNATURE_SIZE]);

#endif
