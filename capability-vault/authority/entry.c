// SPDX-License-Identifier: BSD-3-Clause
/* The application's entry points. Linux can change a parameter at any time, so each is copied. */
#include <string.h>
#include <string_ext.h>

#include "counter.h"
#include "credentials.h"

static bool copy_in(void *to, size_t size, const TEE_Param *from)
{
	if (from->memref.size != size)
		return false;
	memcpy(to, from->memref.buffer, size);
	return true;
}

static TEE_Result answer(TEE_Param *params)
{
	struct keel_authority_request request;
	struct keel_authority_reply reply = {0};

	if (!copy_in(&request, sizeof(request), params))
		return TEE_ERROR_BAD_PARAMETERS;
	reply.verdict = credentials_answer(&request);
	reply.ticket = request.ticket;
	memzero_explicit(&request, sizeof(request));
	memcpy(params->memref.buffer, &reply, sizeof(reply));
	params->memref.size = sizeof(reply);
	return TEE_SUCCESS;
}

static TEE_Result advance(struct update *update, TEE_Param *params)
{
	struct keel_receipt receipt;

	if (!copy_in(&receipt, sizeof(receipt), params))
		return TEE_ERROR_BAD_PARAMETERS;

	TEE_Result result = counter_advance(update, &receipt);

	if (!result)
		memcpy(params->memref.buffer, &receipt, sizeof(receipt));
	return result;
}

TEE_Result TA_InvokeCommandEntryPoint(void *update, uint32_t command, uint32_t types,
				      TEE_Param params[TEE_NUM_PARAMS])
{
	if (types != TEE_PARAM_TYPES(TEE_PARAM_TYPE_MEMREF_INOUT, 0, 0, 0) ||
	    !params->memref.buffer)
		return TEE_ERROR_BAD_PARAMETERS;
	switch (command) {
	case KEEL_TA_REQUEST:
		return answer(params);
	case KEEL_TA_APPEND:
		update_append(update, params->memref.buffer, params->memref.size);
		return TEE_SUCCESS;
	case KEEL_TA_ADVANCE:
		return advance(update, params);
	default:
		return TEE_ERROR_NOT_SUPPORTED;
	}
}

TEE_Result TA_OpenSessionEntryPoint(uint32_t types __unused,
				    TEE_Param params[TEE_NUM_PARAMS] __unused, void **update)
{
	*update = TEE_Malloc(sizeof(struct update), TEE_MALLOC_FILL_ZERO);
	return *update ? TEE_SUCCESS : TEE_ERROR_OUT_OF_MEMORY;
}

void TA_CloseSessionEntryPoint(void *update)
{
	update_discard(update);
	TEE_Free(update);
}

TEE_Result TA_CreateEntryPoint(void)
{
	return TEE_SUCCESS;
}

void TA_DestroyEntryPoint(void)
{
}
