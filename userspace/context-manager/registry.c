// SPDX-License-Identifier: BSD-3-Clause
#include "registry.h"

#include <stdlib.h>

#include "../module/memory.h"
#include "../package-manager/store.h"
#include "entitlement.h"
#include "ledger.h"

#define CONTEXT_SIZE 256

#define HANDLES_MAX 65536
#define TABLE_PATH SYSTEM_FOLDER "/" TABLE_NAME

struct keel_binder *binder;
static struct published *services;
/* One for each handle, never freed: a queued message can keep a handle whose service is gone. */
static struct keel_watcher watchers[HANDLES_MAX];

const char *full_service_name(const struct client *client, const char *name)
{
	const char *slash = strchr(name, '/');
	const char *package = slash ? copy_text(name, (size_t)(slash - name)) : client->app.package;

	if (slash || (*name == '.' && package))
		name = format_text("%s/%s", package,
				   full_component_name(package, slash ? slash + 1 : name));
	return is_word(name, "./$-") && strlen(name) <= KEEL_SERVICE_NAME_MAX ? name : NULL;
}

static const struct component *component_named(const struct record *app, const char *name)
{
	const char *prefix = format_text("%s/", app->package);
	const struct component *it = app->components;

	if (strncmp(name, prefix, strlen(prefix)) != 0)
		return NULL;
	while (it && strcmp(it->name, name + strlen(prefix)) != 0)
		it = it->next;
	return it;
}

/*
 * Asks /proc if the driver does not say. Should the pid have been reused then the caller is dead,
 * and its object, which Keel's driver is asked about next, is nobody's.
 */
static bool has_context(const struct keel_incoming *call, const char *wanted)
{
	if (call->context)
		return strcmp(call->context, wanted) == 0;

	FILE *file = fopen(format_text("/proc/%d/attr/current", call->pid), "re");
	char found[CONTEXT_SIZE] = "";

	if (!file)
		return false;
	(void)!fread(found, 1, sizeof(found) - 1, file);
	fclose(file);
	return strcmp(found, wanted) == 0;
}

bool may_publish(const struct client *client, const struct keel_incoming *call, const char *name)
{
	struct system_service *table;

	if (client->process) {
		const struct component *component = component_named(&client->app, name);

		return (component &&
			component->process_number == client->process->process_number) ||
		       decline("%s is not a component of this process", name);
	}
	if (strchr(name, '/'))
		return decline("%s is for an app to publish", name);
	if (!table_read(TABLE_PATH, &table))
		return false;

	const struct system_service *listed = table_find(table, name);

	return !listed || has_context(call, listed->context) ||
	       decline(TABLE_PATH " keeps %s for %s", name, listed->context);
}

static uint32_t due_from_system(const struct client *client, const char *name)
{
	struct system_service *table;
	const struct system_service *listed =
		table_read(TABLE_PATH, &table) ? table_find(table, name) : NULL;

	return listed ? rights_to_system_service(&client->app, client->process, listed) : 0;
}

uint32_t rights_due(const struct client *client, const struct published *service)
{
	struct client owner;

	if (!client->process)
		return KEEL_ALL_RIGHTS;
	if (!service->uid)
		return due_from_system(client, service->name);

	const struct component *component = client_read_app(&owner, service->uid)
						    ? component_named(&owner.app, service->name)
						    : NULL;

	return component ? rights_to_component(&client->app, client->process, &owner.app, component)
			 : 0;
}

struct published *registry_find(const char *name)
{
	struct published *it = services;

	while (it && strcmp(it->name, name) != 0)
		it = it->next;
	return it;
}

static struct published *with_handle(uint32_t handle)
{
	struct published *it = services;

	while (it && it->handle != handle)
		it = it->next;
	return it;
}

static void remove_service(struct published *service)
{
	struct published **link = &services;

	while (*link != service)
		link = &(*link)->next;
	*link = service->next;
	ledger_end_service(service);
	keel_release(binder, service->handle);
	free(service);
}

static void service_died(struct keel_watcher *watcher)
{
	struct published *service = with_handle((uint32_t)(watcher - watchers));

	if (service)
		remove_service(service);
}

int registry_add(const struct published *service)
{
	struct published *old = registry_find(service->name);

	/* Rights are per object, so two names' rights would mingle. */
	if (with_handle(service->handle))
		return -EEXIST;
	if (service->handle >= HANDLES_MAX)
		return -ENOSPC;

	struct published *added = malloc(sizeof(*added));

	if (!added)
		return -ENOMEM;
	if (old)
		remove_service(old);
	*added = *service;
	added->next = services;
	services = added;
	watchers[added->handle].died = service_died;
	keel_watch(binder, added->handle, &watchers[added->handle]);
	return 0;
}

void registry_remove_app(uid_t uid)
{
	for (struct published *it = services, *next; it; it = next) {
		next = it->next;
		if (it->uid == uid)
			remove_service(it);
	}
}
