/* SPDX-License-Identifier: BSD-3-Clause */
/* What both of the app's components do, with whatever rights their own process has. */
#ifndef WEATHER_LOOK_H
#define WEATHER_LOOK_H

#include "../services/protocol.h"

#define PATIENCE_MS 60000
#define TEXT_MAX 256

enum ads_code {
	ADS_LOOK = 1, /* -> what look() finds */
	ADS_TAKE,     /* a handle, with the rights that are lent on it */
};

extern struct keel_binder *binder;
extern uint32_t location;

void connect_to_services(void);
/* Asks for the position and for a contact. */
const char *look(void);

#endif
