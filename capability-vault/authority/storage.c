// SPDX-License-Identifier: BSD-3-Clause
#include "storage.h"

#include <string.h>

#define STORAGE_VERSION 1
#define RECORD_SIZE_MAX 124

struct stored {
	uint32_t version;
	uint8_t record[RECORD_SIZE_MAX];
};

TEE_Result record_read(const struct record_name *name, void *record, size_t size)
{
	struct stored stored = {0};
	size_t length = 0;
	TEE_ObjectHandle object = TEE_HANDLE_NULL;
	TEE_Result result = TEE_OpenPersistentObject(TEE_STORAGE_PRIVATE, name, sizeof(*name),
						     TEE_DATA_FLAG_ACCESS_READ, &object);

	if (result)
		return result;
	result = TEE_ReadObjectData(object, &stored, sizeof(stored), &length);
	TEE_CloseObject(object);
	if (result)
		return result;
	if (stored.version != STORAGE_VERSION || length != sizeof(stored.version) + size)
		return TEE_ERROR_BAD_FORMAT;
	memcpy(record, stored.record, size);
	return TEE_SUCCESS;
}

TEE_Result record_write(const struct record_name *name, const void *record, size_t size)
{
	struct stored stored = {.version = STORAGE_VERSION};

	if (size > sizeof(stored.record))
		return TEE_ERROR_OVERFLOW;
	memcpy(stored.record, record, size);
	return TEE_CreatePersistentObject(TEE_STORAGE_PRIVATE, name, sizeof(*name),
					  TEE_DATA_FLAG_OVERWRITE, TEE_HANDLE_NULL, &stored,
					  sizeof(stored.version) + size, NULL);
}
