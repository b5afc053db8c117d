/* SPDX-License-Identifier: BSD-3-Clause */
#ifndef AUTHORITY_CREDENTIALS_H
#define AUTHORITY_CREDENTIALS_H

#include <keel/authority.h>

/* The request is the application's own copy. A granted ticket is signed in place. */
enum keel_verdict credentials_answer(struct keel_authority_request *request);

#endif
