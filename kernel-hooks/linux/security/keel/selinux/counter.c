// SPDX-License-Identifier: GPL-2.0-only
/* Carries an update to the rollback counter in OP-TEE, and the signed receipt to the monitor. */
#define pr_fmt(format) "keel: " format

#include <linux/kconfig.h>
#include <linux/sizes.h>
#include <linux/slab.h>

#include <keel/counter.h>

#include "internal.h"

#define TRAILER_MAGIC_SIZE 8

#if IS_BUILTIN(CONFIG_OPTEE)
#include <keel/trusted_app.h>

#define PIECE_SIZE SZ_64K

static int advance(const void *image, size_t size, struct keel_receipt *receipt)
{
	struct keel_trusted_app app;
	int error = keel_open_trusted_app(&app, PIECE_SIZE);
	size_t done, piece;

	if (error)
		return error;
	for (done = 0; done < size && !error; done += piece) {
		piece = min_t(size_t, size - done, PIECE_SIZE);
		memcpy(app.bytes, image + done, piece);
		error = keel_call_trusted_app(&app, KEEL_TA_APPEND, piece);
	}
	if (!error) {
		memcpy(app.bytes, receipt, sizeof(*receipt));
		error = keel_call_trusted_app(&app, KEEL_TA_ADVANCE, sizeof(*receipt));
		memcpy(receipt, app.bytes, sizeof(*receipt));
	}
	keel_close_trusted_app(&app);
	return error;
}
#else
static int advance(const void *image, size_t size, struct keel_receipt *receipt)
{
	return -ENODEV;
}
#endif

int keel_count_update(const void *update, size_t size)
{
	struct keel_receipt *receipt = kzalloc(sizeof(*receipt), GFP_KERNEL);
	size_t image_size = size - TRAILER_MAGIC_SIZE - sizeof(receipt->signature);
	int error = 0;

	if (!receipt)
		return -ENOMEM;
	if (keel_manage(KEEL_STEP_DRAFT_RECEIPT, __pa(receipt), 0).value) {
		error = advance(update, image_size, receipt);
		if (error)
			pr_err("the policy was refused: the rollback counter is out of reach "
			       "(%d)\n",
			       error);
		else
			error = keel_refused_image(
				"the policy",
				keel_manage(KEEL_STEP_TAKE_RECEIPT, __pa(receipt), 0).status);
	}
	kfree(receipt);
	return error;
}
