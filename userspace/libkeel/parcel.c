// SPDX-License-Identifier: BSD-3-Clause
/* Items are padded to four bytes, as Binder's objects must be. */
#include "connection.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>

#define KEEP_PRIORITY 0x7fU

static bool make_room(struct keel_parcel *parcel, size_t size)
{
	if (size > KEEL_PARCEL_MAX - parcel->size)
		parcel->error = -EMSGSIZE;
	if (parcel->error || parcel->size + size <= parcel->capacity)
		return !parcel->error;

	size_t capacity = 2 * (parcel->size + size) + 64;
	char *data = realloc(parcel->data, capacity);

	if (!data) {
		parcel->error = -ENOMEM;
		return false;
	}
	parcel->data = data;
	parcel->capacity = capacity;
	return true;
}

static void put(struct keel_parcel *parcel, const void *bytes, size_t size)
{
	size_t padding = -size % 4;

	if (!size || !make_room(parcel, size > KEEL_PARCEL_MAX ? size : size + padding))
		return;
	memcpy(parcel->data + parcel->size, bytes, size);
	memset(parcel->data + parcel->size + size, 0, padding);
	parcel->size += size + padding;
}

static void put_flat(struct keel_parcel *parcel, const void *object, size_t size)
{
	uint64_t *offsets = realloc(parcel->offsets, (parcel->objects + 1) * sizeof(*offsets));

	if (!offsets) {
		parcel->error = -ENOMEM;
		return;
	}
	parcel->offsets = offsets;
	offsets[parcel->objects] = parcel->size;
	put(parcel, object, size);
	parcel->objects += !parcel->error;
}

void keel_put_u32(struct keel_parcel *parcel, uint32_t value)
{
	put(parcel, &value, sizeof(value));
}

void keel_put_u64(struct keel_parcel *parcel, uint64_t value)
{
	put(parcel, &value, sizeof(value));
}

void keel_put_bytes(struct keel_parcel *parcel, const void *bytes, size_t size)
{
	keel_put_u32(parcel, (uint32_t)size);
	put(parcel, bytes, size);
}

void keel_put_string(struct keel_parcel *parcel, const char *text)
{
	keel_put_bytes(parcel, text, strlen(text) + 1);
}

void keel_put_descriptor(struct keel_parcel *parcel, int descriptor)
{
	struct binder_fd_object flat = {.hdr.type = BINDER_TYPE_FD};

	flat.fd = (uint32_t)descriptor;
	put_flat(parcel, &flat, sizeof(flat));
}

struct flat_binder_object keel_flatten(struct keel_object *object)
{
	return (struct flat_binder_object){
		.hdr.type = BINDER_TYPE_BINDER,
		.flags = KEEP_PRIORITY | FLAT_BINDER_FLAG_ACCEPTS_FDS |
			 (object->wants_context ? FLAT_BINDER_FLAG_TXN_SECURITY_CTX : 0),
		.binder = (uintptr_t)object,
	};
}

void keel_put_object(struct keel_parcel *parcel, struct keel_object *object)
{
	struct flat_binder_object flat = keel_flatten(object);

	put_flat(parcel, &flat, sizeof(flat));
}

void keel_put_handle(struct keel_parcel *parcel, uint32_t handle, struct keel_terms *terms)
{
	struct flat_binder_object flat = {.hdr.type = BINDER_TYPE_HANDLE};

	flat.handle = handle;
	if (terms) {
		flat.flags = KEEL_HANDLE_HAS_TERMS;
		flat.cookie = (uintptr_t)terms;
		terms->grant = 0;
		terms->given = 0;
		terms->error = 0;
	}
	put_flat(parcel, &flat, sizeof(flat));
}

int keel_parcel_refusal(const struct keel_parcel *parcel)
{
	int error = 0;

	for (size_t i = 0; i < parcel->objects && (!error || error == -ECANCELED); i++) {
		struct flat_binder_object flat;

		memcpy(&flat, parcel->data + parcel->offsets[i], sizeof(flat));
		if (flat.hdr.type == BINDER_TYPE_HANDLE && flat.cookie)
			error = ((const struct keel_terms *)keel_pointer(flat.cookie))->error;
	}
	return error;
}

void keel_parcel_free(struct keel_parcel *parcel)
{
	free(parcel->data);
	free(parcel->offsets);
	*parcel = (struct keel_parcel){0};
}
