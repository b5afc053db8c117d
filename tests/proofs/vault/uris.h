/* SPDX-License-Identifier: BSD-3-Clause */
/* When a grant covers a request, with no hashes. */
#ifndef VAULT_URIS_H
#define VAULT_URIS_H

#include "world.h"

static bool begins_with(const struct keel_vault_request *request, uint32_t grant)
{
	struct keel_grant own = cells[grant]->grant;
	bool same = own.length <= request->length;

	for (uint32_t at = 0; at < KEEL_URI_MAX; at++)
		same &= IMPLIES(at < own.length, cells[own.text]->text[at] == request->uri[at]);
	return same;
}

static inline bool covers(uint32_t grant, const struct keel_vault_request *request, bool as_prefix)
{
	uint32_t length = cells[grant]->grant.length;
	bool is_prefix = cells[grant]->flags & KEEL_PREFIX;

	if (!begins_with(request, grant))
		return false;
	if (length == request->length)
		return is_prefix || !as_prefix;
	return is_prefix && (!length || request->uri[length] == '/');
}

#endif
