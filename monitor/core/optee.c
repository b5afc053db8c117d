// SPDX-License-Identifier: BSD-3-Clause
/*
 * OP-TEE writes wherever a message tells it to. The kernel may name only OP-TEE's static shared
 * memory, whose frames are a device's and so never change type. OP-TEE reads each message, and each
 * reply to an RPC, from a checked copy in the monitor's memory.
 */
#include "optee.h"

#include "frame.h"
#include "log.h"

/* From OP-TEE's optee_smc.h and optee_msg.h. */
#define YIELDING_CALLS 0x32U
#define RETURN_FROM_RPC 0x32000003U
#define CALL_WITH_RPC_ARG 0x32000012U
#define GET_SHM_CONFIG 0xb2000007U
#define EXCHANGE_CAPABILITIES 0xb2000009U

/* Static shared memory, null buffers, notifications, and an RPC's message behind the call's. */
#define CAPABILITIES (BIT(0) | BIT(4) | BIT(5) | BIT(6))
/* Open, invoke, close, cancel, and the two for notifications. None registers memory. */
#define COMMANDS (BIT(0) | BIT(1) | BIT(2) | BIT(3) | BIT(6) | BIT(7))
#define RPC_ALLOCATE 6

#define RETURN_BUSY 1U
#define RETURN_BAD_ADDRESS 4U
#define RETURN_RPC 0xffff0000U
#define RETURN_RPC_COMMAND 0xffff0005U

#define HARMLESS_ATTRIBUTES (BIT(8) | UINT64_C(7) << 16) /* "meta", and how it is cached */
#define LAST_VALUE_TYPE 3
#define FIRST_BUFFER_TYPE 9
#define LAST_BUFFER_TYPE 11

#define PARAMETERS_MAX 6
#define RPC_PARAMETERS_MAX 4
#define CALLS_MAX 8

struct message {
	uint32_t command;
	uint32_t others[6];
	uint32_t count;
	struct parameter {
		uint64_t attributes;
		uint64_t address;
		uint64_t size;
		uint64_t cookie;
	} parameters[PARAMETERS_MAX];
};

enum call_state {
	CALL_FREE,
	CALL_OWNED,		/* by one CPU, which may be in OP-TEE */
	CALL_WAITING = 0x10000, /* plus the number of OP-TEE's thread */
};

/* A page holds the call's message, and then its RPCs'. Only the call's owner touches either. */
static uint8_t pages[CALLS_MAX][PAGE_SIZE] __attribute__((aligned(PAGE_SIZE)));
static struct call {
	uint32_t state;
	bool awaits_reply;
	phys_t original;
	size_t size; /* of the call's message */
} calls[CALLS_MAX];

static struct range shared;

struct range optee_find_shared(void)
{
	uintptr_t arguments[FIRMWARE_ARGUMENTS] = {GET_SHM_CONFIG};

	arch_call_firmware(arguments);
	if ((uint32_t)arguments[0])
		return (struct range){0};
	return (struct range){align_up(arguments[1], PAGE_SIZE),
			      align_down((phys_t)arguments[1] + arguments[2], PAGE_SIZE)};
}

void optee_init(struct range region)
{
	for (phys_t frame = region.start; frame < region.end; frame += PAGE_SIZE) {
		if (frame_state(frame) != FRAME_DEVICE)
			arch_stop("OP-TEE's shared memory has another use", frame);
	}
	shared = region;
}

static bool is_shared(phys_t start, uint64_t size)
{
	return range_holds(shared, start) && size <= shared.end - start;
}

static size_t size_for(uint32_t count)
{
	return offsetof(struct message, parameters) + count * sizeof(struct parameter);
}

static bool is_safe(const struct parameter *parameter, bool may_be_null)
{
	uint64_t type = parameter->attributes & ~HARMLESS_ATTRIBUTES;

	if (type < FIRST_BUFFER_TYPE || type > LAST_BUFFER_TYPE)
		return type <= LAST_VALUE_TYPE;
	return parameter->address ? is_shared(parameter->address, parameter->size) : may_be_null;
}

/* Copies in a message of `count` parameters, whatever it says by then, and judges the copy. */
static bool admit(struct message *copy, phys_t original, uint32_t count, bool may_be_null)
{
	__builtin_memcpy(copy, arch_memory(original), size_for(count));
	copy->count = count;
	for (uint32_t i = 0; i < count; i++) {
		if (!is_safe(&copy->parameters[i], may_be_null))
			return false;
	}
	return true;
}

static struct call *claim(uint32_t state)
{
	for (size_t i = 0; i < CALLS_MAX; i++) {
		if (swap_if(&calls[i].state, state, CALL_OWNED))
			return &calls[i];
	}
	return NULL;
}

static struct message *copy_of(const struct call *call, size_t offset)
{
	return (void *)&pages[call - calls][offset];
}

static size_t rpc_size(const struct message *rpc)
{
	return size_for(rpc->count < RPC_PARAMETERS_MAX ? rpc->count : RPC_PARAMETERS_MAX);
}

/* Enters OP-TEE, shows the kernel what it wrote, and gives up the call. */
static void run(struct call *call, uintptr_t *arguments)
{
	arch_call_firmware(arguments);

	uint32_t result = (uint32_t)arguments[0];
	bool waits = result >= RETURN_RPC && result != UINT32_MAX;
	const struct message *rpc = copy_of(call, call->size);

	call->awaits_reply = result == RETURN_RPC_COMMAND;
	if (call->awaits_reply)
		__builtin_memcpy(arch_memory(call->original + call->size), rpc, rpc_size(rpc));
	else if (!result)
		__builtin_memcpy(arch_memory(call->original), copy_of(call, 0), call->size);
	STORE_RELEASE(&call->state, waits ? CALL_WAITING | (uint16_t)arguments[3] : CALL_FREE);
}

static bool begin(uintptr_t *arguments)
{
	phys_t original = (phys_t)(uint32_t)arguments[1] << 32 | (uint32_t)arguments[2];

	if (original % sizeof(uint64_t) || !is_shared(original, size_for(0)))
		return false;

	uint32_t count = LOAD(&((struct message *)arch_memory(original))->count);

	if (count > PARAMETERS_MAX ||
	    !is_shared(original, size_for(count) + size_for(RPC_PARAMETERS_MAX)))
		return false;

	struct call *call = claim(CALL_FREE);

	if (!call) {
		arguments[0] = RETURN_BUSY;
		return true;
	}

	struct message *copy = copy_of(call, 0);

	if (!admit(copy, original, count, true) || copy->command > 31 ||
	    !(COMMANDS >> copy->command & 1)) {
		STORE_RELEASE(&call->state, CALL_FREE);
		return false;
	}
	call->original = original;
	call->size = size_for(count);
	arguments[1] = (uintptr_t)((uint64_t)(uintptr_t)copy >> 32);
	arguments[2] = (uint32_t)(uintptr_t)copy; /* the monitor runs at its physical address */
	run(call, arguments);
	return true;
}

/* To an allocation, address 0 is not "no buffer" but a frame. */
static bool admit_reply(struct message *rpc, phys_t original)
{
	struct message reply;

	if (rpc->count > RPC_PARAMETERS_MAX ||
	    !admit(&reply, original, rpc->count, rpc->command != RPC_ALLOCATE))
		return false;
	__builtin_memcpy(rpc, &reply, size_for(reply.count));
	return true;
}

static bool resume(uintptr_t *arguments)
{
	uint32_t waiting = CALL_WAITING | (uint16_t)arguments[3];
	struct call *call = claim(waiting);

	if (!call)
		return false;
	if (call->awaits_reply &&
	    !admit_reply(copy_of(call, call->size), call->original + call->size)) {
		STORE_RELEASE(&call->state, waiting);
		return false;
	}
	/* These would be an address if OP-TEE had asked for a message of its own. */
	arguments[1] = arguments[2] = UINT32_MAX;
	arguments[3] = (uint16_t)arguments[3];
	run(call, arguments);
	return true;
}

void optee_relay(struct cpu *cpu, uintptr_t arguments[FIRMWARE_ARGUMENTS])
{
	uintptr_t function = arguments[0];
	bool mediated = check_enabled(KEEL_CHECK_MEDIATOR);

	if (!mediated || function >> 24 != YIELDING_CALLS) {
		arch_call_firmware(arguments);
		if (mediated && function == EXCHANGE_CAPABILITIES)
			arguments[1] &= CAPABILITIES;
	} else if (function == RETURN_FROM_RPC
			   ? !resume(arguments)
			   : function != CALL_WITH_RPC_ARG || !begin(arguments)) {
		refuse(cpu, KEEL_NOT_SHARED, arguments[2], 0, function);
		arguments[0] = RETURN_BAD_ADDRESS;
	}
}
