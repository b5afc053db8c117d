// SPDX-License-Identifier: BSD-3-Clause
#include "signature.h"

#include <bearssl.h>

#include "../module/memory.h"

#define KEY_BYTES_MIN (2048 / 8)

static void sha256(const void *bytes, size_t size, unsigned char *digest)
{
	br_sha256_context context;

	br_sha256_init(&context);
	br_sha256_update(&context, bytes, size);
	br_sha256_out(&context, digest);
}

static bool is_signed(const struct package *package)
{
	const struct source *source = &package->source;
	const unsigned char *signature = (const unsigned char *)source->text + package->signed_size;
	size_t size = source->size - package->signed_size;
	unsigned char signed_digest[br_sha256_SIZE], digest[br_sha256_SIZE];
	br_x509_decoder_context decoder;

	if (!size)
		return refuse(source, 0, "the package is unsigned; make it with `keel app pack`");
	br_x509_decoder_init(&decoder, NULL, NULL);
	br_x509_decoder_push(&decoder, package->certificate.bytes, package->certificate.size);

	const br_x509_pkey *key = br_x509_decoder_get_pkey(&decoder);

	if (!key || key->key_type != BR_KEYTYPE_RSA || key->key.rsa.nlen < KEY_BYTES_MIN)
		return refuse(source, 0,
			      "the certificate must hold an RSA key of 2048 to 4096 bits");
	sha256(source->text, package->signed_size, digest);
	return (br_rsa_pkcs1_vrfy_get_default()(signature, size, BR_HASH_OID_SHA256, sizeof(digest),
						&key->key.rsa, signed_digest) &&
		memcmp(digest, signed_digest, sizeof(digest)) == 0) ||
	       refuse(source, 0,
		      "the signature is wrong: the package changed after it was signed; copy or "
		      "pack it again");
}

const char *verify_signature(const struct package *package)
{
	unsigned char digest[br_sha256_SIZE];
	char *hex = allocate(2 * sizeof(digest) + 1);

	if (!is_signed(package))
		return NULL;
	sha256(package->certificate.bytes, package->certificate.size, digest);
	for (size_t i = 0; i < 2 * sizeof(digest); i++)
		hex[i] = "0123456789abcdef"[digest[i / 2] >> (i % 2 ? 0 : 4) & 0xf];
	return hex;
}
