// SPDX-License-Identifier: BSD-3-Clause
/* The sender chose every byte. Only the driver's list of offsets says what is an object. */
#include "connection.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <unistd.h>

static const void *fail(struct keel_message *message, int error)
{
	if (!message->error)
		message->error = error;
	return NULL;
}

static const void *take(struct keel_message *message, size_t size)
{
	size_t at = message->at;

	if (message->error || at > message->size || size > message->size - at)
		return fail(message, -EBADMSG);
	message->at += size + -size % 4;
	return message->data + at;
}

static bool take_copy(struct keel_message *message, void *to, size_t size)
{
	const void *from = take(message, size);

	if (from)
		memcpy(to, from, size);
	return from;
}

uint32_t keel_get_u32(struct keel_message *message)
{
	uint32_t value = 0;

	take_copy(message, &value, sizeof(value));
	return value;
}

uint64_t keel_get_u64(struct keel_message *message)
{
	uint64_t value = 0;

	take_copy(message, &value, sizeof(value));
	return value;
}

const void *keel_get_bytes(struct keel_message *message, size_t *size)
{
	size_t length = keel_get_u32(message);
	const void *bytes = take(message, length);

	*size = bytes ? length : 0;
	return bytes ? bytes : "";
}

const char *keel_get_string(struct keel_message *message)
{
	size_t size = 0;
	const char *text = keel_get_bytes(message, &size);

	if (size && strnlen(text, size) == size - 1)
		return text;
	fail(message, -EBADMSG);
	return "";
}

/* A descriptor's object has the same size as a handle's, with its number in the same place. */
static bool take_object(struct keel_message *message, uint32_t type, uint32_t *number)
{
	struct flat_binder_object flat;
	size_t *next = &message->objects_taken;

	while (*next < message->objects && message->offsets[*next] < message->at)
		++*next;
	if (*next == message->objects || message->offsets[*next] != message->at ||
	    !take_copy(message, &flat, sizeof(flat)) || flat.hdr.type != type)
		return fail(message, -EBADMSG);
	*number = flat.handle;
	return true;
}

int keel_get_descriptor(struct keel_message *message)
{
	uint32_t number = 0;

	if (!take_object(message, BINDER_TYPE_FD, &number))
		return -1;

	int copy = fcntl((int)number, F_DUPFD_CLOEXEC, 0);

	if (copy < 0)
		fail(message, -errno);
	return copy;
}

uint32_t keel_get_handle(struct keel_message *message)
{
	uint32_t handle = 0;

	if (take_object(message, BINDER_TYPE_HANDLE, &handle))
		fail(message, keel_command(message->binder, BC_ACQUIRE, &handle));
	return handle;
}

const void *keel_message_end(struct keel_message *message)
{
	const void *buffer = message->data;

	for (size_t i = 0; i < message->objects; i++) {
		struct binder_fd_object flat;

		memcpy(&flat, message->data + message->offsets[i], sizeof(flat));
		if (flat.hdr.type == BINDER_TYPE_FD)
			close((int)flat.fd);
	}
	*message = (struct keel_message){.binder = message->binder};
	return buffer;
}

/* Plain data can wait for the next call, and so save a system call. Handles must not. */
void keel_message_free(struct keel_message *message)
{
	bool can_wait = !message->objects;
	const void *buffer = keel_message_end(message);

	if (buffer && can_wait)
		buffer = __atomic_exchange_n(&message->binder->unfreed, buffer, __ATOMIC_ACQ_REL);
	if (buffer)
		keel_command(message->binder, BC_FREE_BUFFER, &(uint64_t){(uintptr_t)buffer});
}
