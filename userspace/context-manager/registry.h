/* SPDX-License-Identifier: BSD-3-Clause */
/* The services that are published, and what is due to a client from each. */
#ifndef KEEL_REGISTRY_H
#define KEEL_REGISTRY_H

#include <keel/services.h>

#include "client.h"

struct published {
	char name[KEEL_SERVICE_NAME_MAX + 1]; /* in full: NAME, or PACKAGE/COMPONENT */
	uid_t uid;			      /* 0 for the system's */
	pid_t pid;
	uint32_t handle;
	bool has_store;
	struct published *next;
};

extern struct keel_binder *binder;

/* NULL if that cannot be a service's name. */
const char *full_service_name(const struct client *client, const char *name);
bool may_publish(const struct client *client, const struct keel_incoming *call, const char *name);
/* 0 if the files that would tell cannot be read. */
uint32_t rights_due(const struct client *client, const struct published *service);

struct published *registry_find(const char *name);
/* Takes over the handle's reference if it succeeds. */
int registry_add(const struct published *service);
void registry_remove_app(uid_t uid);

#endif
