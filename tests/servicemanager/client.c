// SPDX-License-Identifier: BSD-3-Clause
/*
 * A client of Android 10's servicemanager, on Android's own binder.c. Its bctest.c cannot serve:
 * that leaves out a header which this servicemanager requires.
 *
 *   client DEVICE serve NAME | call NAME NUMBER | list
 */
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "binder.h"

#define MAPPED (128U << 10)
#define PRIORITY 1
#define DOUBLE 1

static struct binder_state *state;
static struct binder_io message, reply;

static void begin(void)
{
	static uint32_t room[128];

	bio_init(&message, room, sizeof(room), 4);
}

static void address_manager(void)
{
	begin();
	bio_put_uint32(&message, 0); /* strict mode */
	bio_put_uint32(&message, 0); /* work source */
	bio_put_string16_x(&message, SVC_MGR_NAME);
}

static int double_it(struct binder_state *own, struct binder_transaction_data_secctx *call,
		     struct binder_io *in, struct binder_io *out)
{
	(void)own;
	bio_put_uint32(out, 2 * bio_get_uint32(in));
	bio_put_uint32(out, call->transaction_data.flags);
	return 0;
}

static int serve(const char *name)
{
	address_manager();
	bio_put_string16_x(&message, name);
	bio_put_obj(&message, &state);
	bio_put_uint32(&message, 0); /* not for isolated processes */
	bio_put_uint32(&message, PRIORITY);
	if (binder_call(state, &message, &reply, BINDER_SERVICE_MANAGER, SVC_MGR_ADD_SERVICE))
		return EXIT_FAILURE;
	binder_done(state, &message, &reply);
	binder_loop(state, double_it);
	return EXIT_FAILURE;
}

static int call(const char *name, uint32_t number)
{
	address_manager();
	bio_put_string16_x(&message, name);
	if (binder_call(state, &message, &reply, BINDER_SERVICE_MANAGER, SVC_MGR_CHECK_SERVICE))
		return EXIT_FAILURE;

	uint32_t handle = bio_get_ref(&reply);

	if (!handle) {
		puts("not found");
		return EXIT_FAILURE;
	}
	binder_acquire(state, handle);
	binder_done(state, &message, &reply);
	begin();
	bio_put_uint32(&message, number);
	if (binder_call(state, &message, &reply, handle, DOUBLE))
		return EXIT_FAILURE;
	printf("%u", bio_get_uint32(&reply));
	printf(" with flags %u\n", bio_get_uint32(&reply));
	return EXIT_SUCCESS;
}

static int list(void)
{
	for (uint32_t index = 0;; index++) {
		size_t length = 0;

		address_manager();
		bio_put_uint32(&message, index);
		bio_put_uint32(&message, PRIORITY);
		if (binder_call(state, &message, &reply, BINDER_SERVICE_MANAGER,
				SVC_MGR_LIST_SERVICES))
			return EXIT_SUCCESS;

		const uint16_t *name = bio_get_string16(&reply, &length);

		if (!name)
			return EXIT_SUCCESS;
		for (size_t i = 0; i < length; i++)
			putchar(name[i]);
		putchar('\n');
		binder_done(state, &message, &reply);
	}
}

int main(int argc, char **argv)
{
	state = argc > 2 ? binder_open(argv[1], MAPPED) : NULL;
	if (!state)
		return EXIT_FAILURE;
	if (argc == 4)
		return serve(argv[3]);
	return argc == 5 ? call(argv[3], (uint32_t)strtoul(argv[4], NULL, 10)) : list();
}
