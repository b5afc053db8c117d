/* SPDX-License-Identifier: BSD-3-Clause */
/* What makes a request well formed. The daemon and the trusted application each check it. */
#ifndef AUTHORITY_REQUEST_H
#define AUTHORITY_REQUEST_H

#include <stdbool.h>
#include <string.h>

#include <keel/authority.h>

/* Only NULs follow the name, so that one realm has one spelling. */
static inline bool is_realm(const char realm[KEEL_REALM_SIZE])
{
	bool ended = false;

	for (int i = 0; i < KEEL_REALM_SIZE; i++) {
		char c = realm[i];
		bool allowed = (c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z') ||
			       (c >= '0' && c <= '9') || c == '.' || c == '_' || c == '-';

		if (c && (ended || !allowed))
			return false;
		ended = !c;
	}
	return realm[0];
}

static inline bool is_credential(const char text[KEEL_CREDENTIAL_SIZE])
{
	return text[0] && memchr(text, '\0', KEEL_CREDENTIAL_SIZE);
}

static inline enum keel_verdict check_request(const struct keel_authority_request *request)
{
	const struct keel_ticket_body *body = &request->ticket.body;
	uint32_t command = request->command;
	bool proves = command == KEEL_ASK_TICKET || command == KEEL_ASK_CHANGE;
	bool replaces = command == KEEL_ASK_ENROL || command == KEEL_ASK_CHANGE;

	if (request->version != KEEL_AUTHORITY_VERSION)
		return KEEL_OTHER_VERSION;
	if (command == KEEL_ASK_CLOSE)
		return KEEL_GRANTED;
	if (command > KEEL_ASK_CLOSE || !is_realm(body->realm) || !body->level ||
	    body->level >= KEEL_LEVELS)
		return KEEL_BAD_REQUEST;
	/* The application's key signs receipts too, and the magic keeps the two apart. */
	if (command == KEEL_ASK_TICKET &&
	    memcmp(body->magic, KEEL_TICKET_MAGIC, sizeof(body->magic)) != 0)
		return KEEL_BAD_REQUEST;
	if (replaces && (!body->lease_ms || body->lease_ms > KEEL_LEASE_MAX_MS))
		return KEEL_BAD_REQUEST;
	if ((proves && !is_credential(request->credential)) ||
	    (replaces && !is_credential(request->replacement)))
		return KEEL_NO_CREDENTIAL;
	return KEEL_GRANTED;
}

#endif
