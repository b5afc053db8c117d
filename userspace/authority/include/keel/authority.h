/* SPDX-License-Identifier: BSD-3-Clause */
/*
 * Asking the authority for a ticket, whether it is the trusted application or PAM. client.c needs
 * only the C library, and allocates nothing. docs/authority.md is the reference.
 */
#ifndef KEEL_AUTHORITY_H
#define KEEL_AUTHORITY_H

#include <keel/ticket.h>

#define KEEL_AUTHORITY_SOCKET "/run/authority"
#define KEEL_AUTHORITY_VERSION 1
#define KEEL_CREDENTIAL_SIZE 256 /* with its NUL */
#define KEEL_LEASE_DEFAULT_MS 60000

enum keel_verdict {
	KEEL_GRANTED,
	KEEL_WRONG_CREDENTIAL,
	KEEL_THROTTLED,
	KEEL_NOT_ENROLLED,
	KEEL_NO_CREDENTIAL, /* it is empty, or too long */
	KEEL_ALREADY_ENROLLED,
	KEEL_ENROLMENT_CLOSED,
	KEEL_NOT_ROOT,
	KEEL_OTHER_FORMAT, /* of the stored credential */
	KEEL_OTHER_VERSION,
	KEEL_BAD_REQUEST,
	KEEL_AUTHORITY_FAILED,
};

enum keel_authority_command {
	KEEL_ASK_TICKET,   /* needs `credential` */
	KEEL_ASK_ENROLLED, /* granted if there is a credential */
	KEEL_ASK_ENROL,	   /* `replacement` becomes the first credential; for root */
	KEEL_ASK_CHANGE,   /* needs `credential`, and puts `replacement` in its place */
	KEEL_ASK_CLOSE,	   /* no first credential from now on; for root */
};

/* One packet. The ticket names the realm and the level, and with a replacement its lease. */
struct keel_authority_request {
	uint32_t version;
	uint32_t command;
	struct keel_ticket ticket;
	char credential[KEEL_CREDENTIAL_SIZE];
	char replacement[KEEL_CREDENTIAL_SIZE];
};

struct keel_authority_reply {
	uint64_t verdict;
	struct keel_ticket ticket;
};

/*
 * Has the authority approve a ticket that holds the monitor's challenge. If it is granted, redeem
 * the ticket. With no `credential` it prompts, as for `role`, which may be NULL.
 */
enum keel_verdict keel_authorise(struct keel_ticket *ticket, const char *role,
				 const char *credential);

/* Sends any request, and wipes its credentials. */
enum keel_verdict keel_ask_authority(struct keel_authority_request *request);

/* Reads a line from the terminal without echo, or from standard input if there is no terminal. */
enum keel_verdict keel_ask_credential(const char *prompt, char credential[KEEL_CREDENTIAL_SIZE]);

const char *keel_verdict_text(enum keel_verdict verdict);

#endif
