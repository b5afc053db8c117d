// SPDX-License-Identifier: BSD-3-Clause
/*
 * The context manager: the process behind handle 0. <keel/services.h> has its calls.
 *
 * It serves one call at a time and reads pm's records afresh for each. pm changes a record before
 * it reports, so a grant is either made from the new record or corrected by the report.
 */
#include <stdlib.h>
#include <syslog.h>
#include <unistd.h>

#include "../module/memory.h"
#include "ledger.h"

#define USAGE_STATUS 2

static int turn_away(const struct keel_incoming *call)
{
	syslog(LOG_WARNING, "refused pid %d, uid %u: %s", call->pid, call->uid, problem_text());
	return -ECONNREFUSED;
}

static int read_request(struct keel_incoming *call, struct client *client, const char **name)
{
	const char *given = keel_get_string(&call->message);

	if (call->message.error)
		return call->message.error;
	if (!client_identify(client, call->uid, call->pid))
		return turn_away(call);
	*name = full_service_name(client, given);
	return *name ? 0 : -EINVAL;
}

/* Or a client could have rights made on another's object, by publishing it under its own name. */
static bool is_own_object(const struct published *service)
{
	pid_t owner = 0;
	int error = keel_owner(binder, service->handle, &owner);

	/* The stock driver cannot tell, and has no rights to make. */
	return error == -ENOSYS || (!error && owner == service->pid) ||
	       decline("the object is another process's");
}

static int publish(struct keel_incoming *call)
{
	struct client client;
	const char *name;
	int error = read_request(call, &client, &name);

	if (error)
		return error;
	if (!may_publish(&client, call, name))
		return turn_away(call);

	struct published service = {.uid = client.uid, .pid = call->pid};

	snprintf(service.name, sizeof(service.name), "%s", name);
	service.handle = keel_get_handle(&call->message);
	if (call->message.error)
		return call->message.error;
	service.has_store = keel_get_u32(&call->message) != 0;
	error = is_own_object(&service) ? registry_add(&service) : turn_away(call);
	if (error)
		keel_release(binder, service.handle);
	return error;
}

static int find(struct keel_incoming *call)
{
	struct client client;
	const char *name;
	int error = read_request(call, &client, &name);

	if (error)
		return error;
	if (client.process && client.process->isolated) {
		(void)decline("an isolated process has only the handles that it is sent");
		return turn_away(call);
	}

	const struct published *service = registry_find(name);

	if (!service)
		return -ENODATA;
	if (service->pid == call->pid)
		return -EDEADLK;

	uint32_t rights = rights_due(&client, service);

	/* The system's services check each call. An app's may rely on its manifest alone. */
	if (service->uid && !rights) {
		(void)decline("%s is not exported, or needs a permission", name);
		return turn_away(call);
	}
	return ledger_reply(call, &client, service, rights);
}

static int check_permission(struct keel_incoming *call)
{
	const char *name = keel_get_string(&call->message);
	uid_t uid = keel_get_u32(&call->message);
	struct client client;

	if (call->message.error)
		return call->message.error;
	if (call->uid != 0 && call->uid != uid)
		return -EPERM;
	if (uid == 0)
		return 0;

	const struct permission *permission =
		client_read_app(&client, uid) ? find_permission(client.app.permissions, name)
					      : NULL;

	return permission && permission->is_system && permission->granted ? 0 : -EACCES;
}

static int take_report(struct keel_incoming *call)
{
	uid_t uid = keel_get_u32(&call->message);

	if (call->uid != 0)
		return -EPERM;
	if (uid - APP_UID_FIRST >= APP_UID_COUNT)
		return -EINVAL;
	if (call->code == KEEL_REPORT_GRANTS)
		return ledger_update_app(uid);
	registry_remove_app(uid);
	return ledger_end_app(uid);
}

static int dispatch(struct keel_incoming *call)
{
	release_memory();
	if (call->one_way)
		return -EINVAL;
	switch (call->code) {
	case KEEL_PUBLISH:
		return publish(call);
	case KEEL_FIND:
		return find(call);
	case KEEL_CHECK_PERMISSION:
		return check_permission(call);
	case KEEL_REPORT_GRANTS:
	case KEEL_REPORT_STOP:
		return take_report(call);
	default:
		return -EBADRQC;
	}
}

/* A connection cannot be inherited, so the child opens it, and says when it has. */
static int serve(int ready)
{
	static struct keel_object manager = {.handle = dispatch, .wants_context = true};
	int error = keel_open(NULL, &binder);

	if (!error)
		error = keel_become_manager(binder, &manager);
	if (!error && write(ready, "", 1) == 1) {
		close(ready);
		setsid();
		error = keel_serve(binder);
	}
	fprintf(stderr, "context-manager: error: %s\n", keel_strerror(error));
	return EXIT_FAILURE;
}

int main(int argc, char **argv)
{
	int ready[2];
	char byte;

	if (argc > 1) {
		bool help = strcmp(argv[1], "--help") == 0;

		fputs("usage: context-manager\n\nStart the service that hands out services and "
		      "rights. The boot does this.\n",
		      help ? stdout : stderr);
		return help ? EXIT_SUCCESS : USAGE_STATUS;
	}

	pid_t child = pipe(ready) == 0 ? fork() : -1;

	if (child < 0) {
		perror("context-manager: error: cannot start a process");
		return EXIT_FAILURE;
	}
	close(ready[child == 0 ? 0 : 1]);
	if (child == 0)
		return serve(ready[1]);
	return read(ready[0], &byte, 1) == 1 ? EXIT_SUCCESS : EXIT_FAILURE;
}
