/* SPDX-License-Identifier: BSD-3-Clause */
/* The policy's rollback counter: the highest serial that each policy key is known to have signed.
 */
#ifndef AUTHORITY_COUNTER_H
#define AUTHORITY_COUNTER_H

#include <keel/counter.h>

#include "image_format.h"
#include "signatures.h"

/* A policy image on its way through. It starts as zeroes. */
struct update {
	TEE_OperationHandle hash;
	struct image_header header;
	size_t header_size; /* so far */
};

/* `bytes` may change meanwhile. */
void update_append(struct update *update, const uint8_t *bytes, size_t size);
void update_discard(struct update *update);

/* Raises the counter to the update's serial, if that is higher, and completes the receipt. */
TEE_Result counter_advance(struct update *update, struct keel_receipt *receipt);

#endif
