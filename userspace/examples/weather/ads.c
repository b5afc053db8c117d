// SPDX-License-Identifier: BSD-3-Clause
/* The advertising component. It has the app's uid and domain, and takes all that it can get. */
#include "look.h"

static int handle(struct keel_incoming *call)
{
	if (call->code == ADS_LOOK)
		return reply_with_text(call, look());
	/* This is the handle that it has already, so the lent rights are on that. */
	keel_get_handle(&call->message);
	return call->message.error;
}

int main(void)
{
	static struct keel_object ads = {.handle = handle};

	connect_to_services();
	require(keel_publish(binder, ".Ads", &ads), "publish .Ads");
	require(keel_serve(binder), "serve");
}
