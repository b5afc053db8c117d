// SPDX-License-Identifier: BSD-3-Clause
#include "look.h"

#include <stdio.h>

struct keel_binder *binder;
uint32_t location;
static uint32_t contacts;

void connect_to_services(void)
{
	require(keel_open(NULL, &binder), "open Binder");
	require(keel_find(binder, "location", PATIENCE_MS, &location), "find location-service");
	require(keel_find(binder, "contacts", PATIENCE_MS, &contacts), "find contacts-service");
}

const char *look(void)
{
	static char both[3 * TEXT_MAX];
	char position[TEXT_MAX], name[TEXT_MAX];
	struct keel_parcel request = {0};

	ask_for_text(binder, location, LOCATION_GET, NULL, position, sizeof(position));
	keel_put_string(&request, CONTACTS_URI "1");
	ask_for_text(binder, contacts, CONTACTS_GET, &request, name, sizeof(name));
	keel_parcel_free(&request);
	snprintf(both, sizeof(both), "location: %s; contact: %s", position, name);
	return both;
}
