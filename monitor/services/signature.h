/* SPDX-License-Identifier: BSD-3-Clause */
/* ECDSA over P-256 and SHA-256, from BearSSL. */
#ifndef SERVICES_SIGNATURE_H
#define SERVICES_SIGNATURE_H

#include "base.h"

/* Numbers are big-endian. */
struct digest {
	uint8_t bytes[32];
};

struct public_key {
	uint8_t x_and_y[64];
};

struct signature {
	uint8_t r_and_s[64];
};

MUST_USE bool signature_is_valid(const struct public_key *key, const struct digest *digest,
				 const struct signature *signature);

#endif
