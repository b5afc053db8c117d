/* SPDX-License-Identifier: BSD-3-Clause */
/* A package's signature. As on Android, the certificate is an identity: no authority vouches for
 * it. */
#ifndef KEEL_SIGNATURE_H
#define KEEL_SIGNATURE_H

#include "package.h"

/* Returns the signer, as its certificate's SHA-256 in hex, or NULL. */
const char *verify_signature(const struct package *package);

#endif
