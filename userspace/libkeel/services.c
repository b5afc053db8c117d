// SPDX-License-Identifier: BSD-3-Clause
/* Calls to the context manager. */
#include <errno.h>
#include <unistd.h>

#include <keel/services.h>

#include "connection.h"

#define RETRY_MS 20U

static int ask(struct keel_binder *binder, enum keel_manager_code code, struct keel_parcel *request,
	       struct keel_message *reply)
{
	int error = keel_call(binder, KEEL_MANAGER, code, request, reply);

	keel_parcel_free(request);
	return error;
}

int keel_publish(struct keel_binder *binder, const char *name, struct keel_object *object)
{
	struct keel_parcel request = {0};

	keel_put_string(&request, name);
	keel_put_object(&request, object);
	keel_put_u32(&request, binder->store != NULL);
	return ask(binder, KEEL_PUBLISH, &request, NULL);
}

static int find_now(struct keel_binder *binder, const char *name, uint32_t *handle)
{
	struct keel_parcel request = {0};
	struct keel_message reply;

	keel_put_string(&request, name);

	int error = ask(binder, KEEL_FIND, &request, &reply);

	if (error)
		return error;
	*handle = keel_get_handle(&reply);
	error = reply.error;
	keel_message_free(&reply);
	return error;
}

int keel_find(struct keel_binder *binder, const char *name, unsigned int wait_ms, uint32_t *handle)
{
	int error = find_now(binder, name, handle);

	for (uint64_t waited = 0; error == -ENODATA && waited < wait_ms; waited += RETRY_MS) {
		usleep(RETRY_MS * 1000);
		error = find_now(binder, name, handle);
	}
	return error;
}

int keel_check_permission(struct keel_binder *binder, const char *permission, uid_t uid)
{
	struct keel_parcel request = {0};

	keel_put_string(&request, permission);
	keel_put_u32(&request, uid);
	return ask(binder, KEEL_CHECK_PERMISSION, &request, NULL);
}
