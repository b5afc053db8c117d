/* SPDX-License-Identifier: BSD-3-Clause */
/* Who is asking: root, or one process of an app. */
#ifndef KEEL_CLIENT_H
#define KEEL_CLIENT_H

#include <sys/types.h>

#include "../package-manager/record.h"

struct client {
	uid_t uid; /* 0 or an app's, even for its isolated processes */
	struct record app;
	const struct component *process; /* one of its components; NULL for root */
};

/* Of a call that is waiting for its reply. */
bool client_identify(struct client *client, uid_t uid, pid_t pid);
/* Reads the record of the app with that uid. */
bool client_read_app(struct client *client, uid_t uid);
bool client_choose_process(struct client *client, unsigned int number);

#endif
