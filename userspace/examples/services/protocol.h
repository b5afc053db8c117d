/* SPDX-License-Identifier: BSD-3-Clause */
/* The example's two services. The bits are those in userspace/policy/services. */
#ifndef EXAMPLE_PROTOCOL_H
#define EXAMPLE_PROTOCOL_H

#include <keel/services.h>

#define LOCATION_COARSE 0x1U
#define LOCATION_FINE 0x2U

enum location_code {
	LOCATION_GET = 1, /* -> text, as exact as the caller's rights allow */
};

#define CONTACTS_READ 0x1U
#define CONTACTS_WRITE 0x2U
#define CONTACTS_URI "content://contacts/people/"

enum contacts_code {
	CONTACTS_GET = 1, /* URI -> name */
	CONTACTS_SET,	  /* URI, name */
};

/* Exits with the cause and the remedy if `error` is not 0. */
void require(int error, const char *what);
int reply_with_text(struct keel_incoming *call, const char *text);
/* Makes a call whose reply is text, and puts that in `out`, or else why it failed. */
void ask_for_text(struct keel_binder *binder, uint32_t handle, uint32_t code,
		  const struct keel_parcel *request, char *out, size_t size);
/* A whole system service. */
_Noreturn void run_service(int argc, char **argv, const char *name, struct keel_object *object);

#endif
