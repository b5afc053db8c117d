// SPDX-License-Identifier: BSD-3-Clause
/* A service that checks a mask of rights. Its position is made up. */
#include <errno.h>

#include "protocol.h"

static int handle(struct keel_incoming *call)
{
	if (call->code != LOCATION_GET)
		return -EBADRQC;
	if (keel_caller_has(call, LOCATION_FINE))
		return reply_with_text(call, "52.2053 N 0.1218 E");
	if (keel_caller_has(call, LOCATION_COARSE))
		return reply_with_text(call, "52 N 0 E");
	return -EACCES;
}

int main(int argc, char **argv)
{
	static struct keel_object location = {.handle = handle};

	run_service(argc, argv, "location", &location);
}
