// SPDX-License-Identifier: BSD-3-Clause
/* R7: OP-TEE is named only its shared memory, while other CPUs rewrite that memory at will. */
#include "calling.h"

static void copy_message(void *to, const void *from, size_t size);

#define __builtin_memcpy copy_message
#include "optee.c"

#define HEADER_SIZE 32U
#define PARAMETER_SIZE ((size_t)32)

/* The two parts of the claimed call's page, and the kernel's message. */
static struct message own_call, own_rpc, kernels;
static phys_t viewed;
static struct call were[CALLS_MAX];
static const struct call *claimed;
static bool entered, replied, allocating;

static bool lies_in_shared(phys_t start, uint64_t size)
{
	return start >= shared.start && start < shared.end && size <= shared.end - start;
}

/* An RPC's message is judged from the start of the call's, which spares the solver a sum. */
static bool view_is_shared(size_t size)
{
	return lies_in_shared(viewed, size) ||
	       (claimed && viewed == claimed->original + claimed->size &&
		lies_in_shared(claimed->original, claimed->size + size));
}

static bool is_message_size(size_t size)
{
	return size >= HEADER_SIZE && size <= sizeof(struct message) && !(size & 31);
}

struct message *typed_copy_of(const struct call *call, size_t offset)
{
	PROVE(call->state == CALL_OWNED && (!claimed || call == claimed),
	      "the page is the caller's");
	PROVE(!offset || (offset == call->size && offset + sizeof(struct message) <= PAGE_SIZE),
	      "an RPC's message follows the call's, within the page");
	claimed = call;
	return offset ? &own_rpc : &own_call;
}

void *arch_memory(phys_t address)
{
	viewed = address;
	PROVE(view_is_shared(HEADER_SIZE) && !(address & 7),
	      "R7: the monitor looks only at shared memory");
	kernels = ANY(struct message);
	return &kernels;
}

static void copy_message(void *to, const void *from, size_t size)
{
	const struct message *source = from;
	struct message *target = to;
	struct message merged = *source;

	PROVE(is_message_size(size), "a copy is of whole parameters, and fits");
	PROVE((to != &kernels && from != &kernels) || view_is_shared(size),
	      "R7: the monitor copies only shared memory");
	for (size_t i = 0; i < PARAMETERS_MAX; i++) {
		if (HEADER_SIZE + i * PARAMETER_SIZE >= size)
			merged.parameters[i] = target->parameters[i];
	}
	*target = merged;
}

/* From optee_msg.h: 0 to 3 are values, 9 to 11 plain buffers, and bit 9 makes a list of pages. */
static void names_only_shared(const struct message *message, bool may_be_null)
{
	PROVE(message->count <= PARAMETERS_MAX, "R7: OP-TEE reads only what was checked");
	for (uint32_t i = 0; i < PARAMETERS_MAX; i++) {
		struct parameter parameter = message->parameters[i];
		uint8_t type = (uint8_t)parameter.attributes;
		bool buffer = type >= 9 && type <= 11 && !(parameter.attributes & BIT(9));
		bool safe = lies_in_shared(parameter.address, parameter.size) ||
			    (may_be_null && !parameter.address);

		PROVE(i >= message->count || type <= 3 || (buffer && safe),
		      "R7: each buffer lies in shared memory");
	}
}

/* Whether this thread's call waited for a reply, and has now been claimed. */
static bool awaits_reply(uint16_t thread)
{
	bool awaits = false;

	for (size_t i = 0; i < CALLS_MAX; i++) {
		awaits |= were[i].state == (CALL_WAITING | thread) && were[i].awaits_reply &&
			  calls[i].state == CALL_OWNED;
	}
	return awaits;
}

static void enter_optee(const uintptr_t *arguments)
{
	uint64_t address = (uint64_t)(uint32_t)arguments[1] << 32 | (uint32_t)arguments[2];

	if (arguments[0] == CALL_WITH_RPC_ARG) {
		PROVE(address == (uintptr_t)&own_call, "R7: OP-TEE reads the monitor's copy");
		PROVE(own_call.command != 4 && own_call.command != 5 && own_call.command <= 7,
		      "R7: no memory is registered");
		names_only_shared(&own_call, true);
	} else {
		PROVE(arguments[0] == RETURN_FROM_RPC && address == UINT64_MAX,
		      "R7: no other call is given an address");
		replied = awaits_reply((uint16_t)arguments[3]);
		if (replied)
			names_only_shared(&own_rpc, !allocating);
	}
	entered = true;
	own_call = ANY(struct message);
	own_rpc = ANY(struct message);
}

void arch_call_firmware(uintptr_t arguments[FIRMWARE_ARGUMENTS])
{
	if (arguments[0] >> 24 == YIELDING_CALLS)
		enter_optee(arguments);
	for (size_t i = 0; i < 4; i++)
		arguments[i] = ANY(uintptr_t);
}

static bool is_sound(const struct call *call)
{
	return call->state < CALL_WAITING ||
	       (is_message_size(call->size) && !(call->original & 7) &&
		lies_in_shared(call->original,
			       call->size + HEADER_SIZE + RPC_PARAMETERS_MAX * PARAMETER_SIZE));
}

void prove_optee(void)
{
	uintptr_t arguments[FIRMWARE_ARGUMENTS];

	HAVOC(arguments);
	shared = ANY(struct range);
	own_call = ANY(struct message);
	own_rpc = ANY(struct message);
	allocating = own_rpc.command == RPC_ALLOCATE;
	for (size_t i = 0; i < CALLS_MAX; i++) {
		were[i] = calls[i] =
			(struct call){ANY(uint32_t), ANY_BOOL(), ANY(phys_t), ANY(size_t)};
		ASSUME(is_sound(&calls[i]));
	}

	optee_relay(&caller, arguments);

	for (size_t i = 0; i < CALLS_MAX; i++)
		PROVE(is_sound(&calls[i]), "a waiting call's messages lie in shared memory");
	PROVE(!claimed || claimed->state != CALL_OWNED, "the call is given up");
	REACHABLE(entered && !replied && !refusals, "OP-TEE is entered");
	REACHABLE(replied, "an RPC is answered");
	REACHABLE(claimed && refusals, "a message is refused");
}
