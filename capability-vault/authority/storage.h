/* SPDX-License-Identifier: BSD-3-Clause */
/* Records in OP-TEE's secure storage. Each is kept behind the version of its format. */
#ifndef AUTHORITY_STORAGE_H
#define AUTHORITY_STORAGE_H

#include <tee_internal_api.h>

enum record_kind {
	RECORD_CREDENTIAL = 1, /* one for each level of a realm */
	RECORD_CLOSED,	       /* empty; present once enrolment is closed */
	RECORD_COUNTER,	       /* one for each policy key */
};

struct record_name {
	uint32_t kind;
	uint32_t level;
	uint8_t owner[32]; /* a realm, or a key's digest */
};

/* TEE_ERROR_ITEM_NOT_FOUND if there is none, and TEE_ERROR_BAD_FORMAT for another version. */
TEE_Result record_read(const struct record_name *name, void *record, size_t size);
/* Replaces it whole or not at all. */
TEE_Result record_write(const struct record_name *name, const void *record, size_t size);

#endif
