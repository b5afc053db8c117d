/* SPDX-License-Identifier: BSD-3-Clause */
/* What the library's files share. */
#ifndef LIBKEEL_CONNECTION_H
#define LIBKEEL_CONNECTION_H

#include <linux/android/binder.h>

#include <keel/binder.h>
#include <keel/store.h>

struct keel_binder {
	int descriptor;
	void *buffers;
	const void *unfreed;	     /* a message that the next call will give back to the driver */
	struct keel_object *manager; /* for a driver that names no object in calls to handle 0 */

	const struct keel_cell *store; /* NULL unless this is a service that checks rights */
	size_t store_size;
	uint64_t *received; /* for each hold: its serial number, and the calls accepted under it */
};

static inline void *keel_pointer(uint64_t address)
{
	return (void *)(uintptr_t)address; /* NOLINT(performance-no-int-to-ptr) */
}

/* connection.c. The ioctl's result, or a negative errno. */
int keel_ioctl(struct keel_binder *binder, unsigned long command, void *argument);

/* exchange.c. One command for the driver, with no answer. */
int keel_command(struct keel_binder *binder, uint32_t command, const void *argument);

/* parcel.c */
struct flat_binder_object keel_flatten(struct keel_object *object);
/* The first refusal among the terms of a parcel that was sent, or 0. */
int keel_parcel_refusal(const struct keel_parcel *parcel);

/* message.c. Closes its descriptors and empties it. Returns the driver's buffer. */
const void *keel_message_end(struct keel_message *message);

/* check.c. Sets the call's hold, if the store bears out the kernel's word. */
void keel_accept_hold(struct keel_incoming *call, uint32_t index);

#endif
