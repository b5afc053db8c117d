// SPDX-License-Identifier: BSD-3-Clause
#include "protocol.h"

#include <err.h>
#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define STORE_SIZE ((size_t)4 * KEEL_STORE_UNIT)
#define USAGE_STATUS 2

void require(int error, const char *what)
{
	if (error)
		errx(EXIT_FAILURE, "error: cannot %s: %s", what, keel_strerror(error));
}

int reply_with_text(struct keel_incoming *call, const char *text)
{
	struct keel_parcel reply = {0};

	keel_put_string(&reply, text);

	int error = keel_reply(call, &reply);

	keel_parcel_free(&reply);
	return error;
}

void ask_for_text(struct keel_binder *binder, uint32_t handle, uint32_t code,
		  const struct keel_parcel *request, char *out, size_t size)
{
	struct keel_message reply;
	int error = keel_call(binder, handle, code, request, &reply);

	if (error)
		snprintf(out, size, "%s", error == -EACCES ? "denied" : keel_strerror(error));
	else
		snprintf(out, size, "%s", keel_get_string(&reply));
	keel_message_free(&reply);
}

void run_service(int argc, char **argv, const char *name, struct keel_object *object)
{
	struct keel_binder *binder;

	if (argc > 1) {
		printf("usage: %s-service &\n\nServe the example's made-up %s.\n", name, name);
		exit(strcmp(argv[1], "--help") == 0 ? EXIT_SUCCESS : USAGE_STATUS);
	}
	require(keel_open(&(struct keel_options){.store_size = STORE_SIZE}, &binder),
		"open Binder");
	require(keel_publish(binder, name, object), "publish the service");
	require(keel_serve(binder), "serve");
	exit(EXIT_FAILURE);
}
