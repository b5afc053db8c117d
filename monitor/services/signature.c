// SPDX-License-Identifier: BSD-3-Clause
#include "signature.h"

#include <bearssl_ec.h>

#define UNCOMPRESSED_POINT 4

bool signature_is_valid(const struct public_key *key, const struct digest *digest,
			const struct signature *signature)
{
	struct {
		uint8_t form;
		struct public_key key;
	} point = {UNCOMPRESSED_POINT, *key};
	br_ec_public_key public = {BR_EC_secp256r1, &point.form, sizeof(point)};

	return br_ecdsa_i31_vrfy_raw(&br_ec_p256_m31, digest, sizeof(*digest), &public, signature,
				     sizeof(*signature));
}
