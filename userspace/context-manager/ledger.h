/* SPDX-License-Identifier: BSD-3-Clause */
/*
 * The grants that the manager has made, so that they can follow pm's reports.
 *
 * Each holder gets an anchor: a grant of no rights, which is the same however often it asks and is
 * never narrowed. Rights that become due later are given to the anchor's holder.
 */
#ifndef KEEL_LEDGER_H
#define KEEL_LEDGER_H

#include "registry.h"

/* Answers the call with the service's handle and these rights. */
int ledger_reply(struct keel_incoming *call, const struct client *client,
		 const struct published *service, uint32_t rights);
/* Brings every grant to the app's processes into line with its record. */
int ledger_update_app(uid_t uid);
int ledger_end_app(uid_t uid);
void ledger_end_service(const struct published *service);

#endif
