// SPDX-License-Identifier: BSD-3-Clause
/* A service that checks rights over URIs, so that a holder can lend one contact alone. */
#include <errno.h>
#include <stdio.h>
#include <string.h>

#include "protocol.h"

static struct contact {
	const char *uri;
	char name[64];
} contacts[] = {{CONTACTS_URI "1", "Alice"}, {CONTACTS_URI "2", "Bob"}, {NULL, ""}};

static int rename_contact(struct contact *contact, struct keel_message *message)
{
	const char *name = keel_get_string(message);

	if (message->error || strlen(name) >= sizeof(contact->name))
		return -EBADMSG;
	snprintf(contact->name, sizeof(contact->name), "%s", name);
	return 0;
}

static int handle(struct keel_incoming *call)
{
	const char *uri = keel_get_string(&call->message);
	uint32_t needed = call->code == CONTACTS_GET ? CONTACTS_READ : CONTACTS_WRITE;
	struct contact *contact = contacts;

	if (call->code != CONTACTS_GET && call->code != CONTACTS_SET)
		return -EBADRQC;
	if (!(keel_caller_uri_rights(call, uri) & needed))
		return -EACCES;
	while (contact->uri && strcmp(contact->uri, uri) != 0)
		contact++;
	if (!contact->uri)
		return -ENOMSG;
	return call->code == CONTACTS_GET ? reply_with_text(call, contact->name)
					  : rename_contact(contact, &call->message);
}

int main(int argc, char **argv)
{
	static struct keel_object object = {.handle = handle};

	run_service(argc, argv, "contacts", &object);
}
