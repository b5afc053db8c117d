// SPDX-License-Identifier: BSD-3-Clause
/* R7 for OP-TEE. The layout of a message is written out again here, as words. */
#include <string.h>

#include "kernel.h"
#include "optee.h"

#define RESUME 0x32000003U
#define CALL 0x32000012U
#define INTERRUPTED 0xffff0004U
#define RPC 0xffff0005U
#define BUSY 1
#define BAD_ADDRESS 4

#define INVOKE 1
#define ALLOCATE 6
#define VALUE 3
#define BUFFER 10
#define PAGE_LIST (BUFFER | BIT(9))

#define SHARED_END OWN
#define MESSAGE (UNMANAGED + 64)
#define PAYLOAD (UNMANAGED + PAGES(1))
#define ONE_PARAMETER 64 /* bytes in such a message */
#define REPLY (MESSAGE + ONE_PARAMETER)

enum word {
	COMMAND,
	RESULT = 2,
	COUNT, /* in the upper half */
	ATTRIBUTES,
	ADDRESS,
	SIZE,
};

/* OP-TEE's side. */
static struct {
	uint64_t *message;
	uint64_t seen[ONE_PARAMETER / 4]; /* the call's message and the RPC's, at the last entry */
	uintptr_t result;
	uintptr_t thread;
	uint32_t rpc;
} optee;

static void write_message(phys_t at, uint32_t command, uint64_t type, phys_t address, uint64_t size)
{
	poke(SLOT(at, COMMAND), command);
	poke(SLOT(at, COUNT), BIT(32));
	poke(SLOT(at, ATTRIBUTES), type);
	poke(SLOT(at, ADDRESS), address);
	poke(SLOT(at, SIZE), size);
}

/* Another CPU always rewrites both messages, just as OP-TEE is entered. */
static void secure_world(uintptr_t *arguments)
{
	write_message(MESSAGE, INVOKE, PAGE_LIST, TEXT, 8);
	write_message(REPLY, ALLOCATE, BUFFER, TEXT, 8);
	if (arguments[0] == CALL)
		memcpy(&optee.message, &(uintptr_t){arguments[1] << 32 | arguments[2]},
		       sizeof(optee.message));
	memcpy(optee.seen, optee.message, sizeof(optee.seen));
	optee.message[RESULT] = 42;
	if (optee.result == RPC) {
		optee.message[ONE_PARAMETER / 8 + COMMAND] = optee.rpc;
		optee.message[ONE_PARAMETER / 8 + COUNT] = BIT(32);
	}
	arguments[0] = optee.result;
	arguments[3] = optee.thread;
}

static void boot_with_optee(void)
{
	boot();
	optee_init((struct range){UNMANAGED, SHARED_END});
	host.firmware = secure_world;
}

static struct reply send_from(phys_t message)
{
	return call_firmware(CALL, message >> 32, (uint32_t)message, 0);
}

static struct reply send(uint32_t command, uint64_t type, phys_t address, uint64_t size)
{
	write_message(MESSAGE, command, type, address, size);
	return send_from(MESSAGE);
}

static struct reply answer(uint64_t type, phys_t address, uint64_t size)
{
	write_message(REPLY, 0, type, address, size);
	return call_firmware(RESUME, 0, 0, optee.thread);
}

TEST(optee_reads_the_message_that_was_checked_and_the_kernel_gets_the_result)
{
	boot_with_optee();
	EXPECT_EQ(OK(send(INVOKE, BUFFER, PAYLOAD, 16)), 0);
	EXPECT_EQ(optee.seen[ATTRIBUTES], BUFFER);
	EXPECT_EQ(optee.seen[ADDRESS], PAYLOAD);
	EXPECT_EQ(peek(SLOT(MESSAGE, RESULT)), 42);
	OK(send(INVOKE, BUFFER, SHARED_END - 16, 16));
	OK(send(INVOKE, BUFFER, 0, 16));
	OK(send(INVOKE, VALUE, TEXT, 16));
}

TEST(a_message_for_optee_names_only_its_shared_memory)
{
	boot_with_optee();
	REFUSED(KEEL_NOT_SHARED, send(INVOKE, BUFFER, TEXT, 8));
	REFUSED(KEEL_NOT_SHARED, send(INVOKE, BUFFER, DATA, 8)); /* it could become a table */
	REFUSED(KEEL_NOT_SHARED, send(INVOKE, BUFFER, UNMANAGED - 1, 8));
	REFUSED(KEEL_NOT_SHARED, send(INVOKE, BUFFER, SHARED_END - 16, 17));
	REFUSED(KEEL_NOT_SHARED, send(INVOKE, BUFFER, PAYLOAD, -PAYLOAD));
	REFUSED(KEEL_NOT_SHARED, send(INVOKE, PAGE_LIST, PAYLOAD, 8));
	REFUSED(KEEL_NOT_SHARED, send(INVOKE, 6, PAYLOAD, 8)); /* registered memory */
	REFUSED(KEEL_NOT_SHARED, send(4, BUFFER, PAYLOAD, 8)); /* registering it */
	REFUSED(KEEL_NOT_SHARED, send(32 + INVOKE, BUFFER, PAYLOAD, 8));
	EXPECT_EQ(host.firmware_calls, 0);
	OK(send(INVOKE, BUFFER, PAYLOAD, 8));
}

TEST(a_message_for_optee_lies_in_its_shared_memory_with_room_for_an_rpc)
{
	boot_with_optee();
	write_message(DATA, INVOKE, VALUE, 0, 0);
	write_message(SHARED_END - ONE_PARAMETER, INVOKE, VALUE, 0, 0);
	write_message(MESSAGE, INVOKE, VALUE, 0, 0);
	REFUSED(KEEL_NOT_SHARED, send_from(DATA));
	REFUSED(KEEL_NOT_SHARED, send_from(SHARED_END - ONE_PARAMETER));
	REFUSED(KEEL_NOT_SHARED, send_from(MESSAGE + 4));
	REFUSED(KEEL_NOT_SHARED, call_firmware(0x32000004, 0, MESSAGE, 0));
	REFUSED(KEEL_NOT_SHARED, call_firmware(0x32000013, 0, MESSAGE, 0));
	poke(SLOT(MESSAGE, COUNT), UINT64_C(7) << 32);
	EXPECT_EQ(send_from(MESSAGE).value, BAD_ADDRESS);
	EXPECT_EQ(host.firmware_calls, 0);
}

TEST(the_reply_to_an_rpc_is_checked_and_copied_too)
{
	boot_with_optee();
	optee.result = RPC;
	optee.rpc = ALLOCATE;
	optee.thread = 1;
	EXPECT_EQ(OK(send(INVOKE, VALUE, 0, 0)), RPC);
	EXPECT_EQ(peek(SLOT(REPLY, COMMAND)), ALLOCATE);
	optee.result = 0;
	REFUSED(KEEL_NOT_SHARED, answer(BUFFER, TEXT, 8));
	REFUSED(KEEL_NOT_SHARED, answer(PAGE_LIST, PAYLOAD, 8));
	REFUSED(KEEL_NOT_SHARED, answer(BUFFER, 0, 8));
	REFUSED(KEEL_NOT_SHARED, call_firmware(RESUME, 0, 0, 2));
	EXPECT_EQ(OK(answer(BUFFER, PAYLOAD, 8)), 0);
	EXPECT_EQ(optee.seen[ONE_PARAMETER / 8 + ADDRESS], PAYLOAD);
	REFUSED(KEEL_NOT_SHARED, answer(BUFFER, PAYLOAD, 8));
}

TEST(an_interrupted_call_to_optee_takes_nothing_more_from_the_kernel)
{
	boot_with_optee();
	optee.result = INTERRUPTED;
	OK(send(INVOKE, BUFFER, PAYLOAD, 8));
	optee.result = 0;
	OK(answer(BUFFER, PAYLOAD, 8));
	EXPECT_EQ(optee.seen[ADDRESS], PAYLOAD);
	EXPECT_EQ(optee.seen[ONE_PARAMETER / 8 + ADDRESS], 0);
	EXPECT_EQ(host.firmware_arguments[2] % 8, 7); /* no address that OP-TEE would take */
}

TEST(a_waiting_call_to_optee_keeps_its_copy)
{
	const uint64_t *first = NULL;

	boot_with_optee();
	optee.result = INTERRUPTED;
	for (; optee.thread < 8; optee.thread++) {
		EXPECT_EQ(OK(send(INVOKE, VALUE, optee.thread + 100, 0)), INTERRUPTED);
		first = first ? first : optee.message;
	}
	EXPECT_EQ(OK(send(INVOKE, VALUE, 0, 0)), BUSY);
	EXPECT(first && first[ADDRESS] == 100);
}

static void share_data(void)
{
	optee_init((struct range){DATA, DATA + PAGES(1)});
}

TEST(optees_shared_memory_never_changes_type)
{
	boot_with_optee();
	EXPECT(grow(PAYLOAD, 1).status != KEEL_OK);
	EXPECT(split(PAYLOAD).status != KEEL_OK);
	expect_stop(share_data, "has another use");
}

static void offer_everything(uintptr_t *arguments)
{
	arguments[1] = UINT32_MAX;
	arguments[0] = 0;
}

TEST(linux_is_not_offered_dynamic_shared_memory)
{
	uintptr_t arguments[FIRMWARE_ARGUMENTS] = {0xb2000009};

	boot();
	host.firmware = offer_everything;
	optee_relay(monitor.cpus[0], arguments);
	EXPECT_EQ(arguments[1] & (BIT(0) | BIT(2) | BIT(6)), BIT(0) | BIT(6));
}

static void offer_memory(uintptr_t *arguments)
{
	arguments[0] = optee.result;
	arguments[1] = UNMANAGED + 1;
	arguments[2] = PAGES(3);
}

TEST(optee_shares_whole_pages_and_only_if_it_answers)
{
	boot();
	host.firmware = offer_memory;
	EXPECT_EQ(optee_find_shared().start, UNMANAGED + PAGES(1));
	EXPECT_EQ(optee_find_shared().end, UNMANAGED + PAGES(3));
	optee.result = UINT32_MAX;
	EXPECT_EQ(optee_find_shared().end, 0);
}

TEST(a_message_for_optee_is_not_read_from_a_device_and_has_a_known_command)
{
	boot_with_optee();
	REFUSED(KEEL_NOT_SHARED, send_from(UART));
	REFUSED(KEEL_NOT_SHARED, send(64 + INVOKE, VALUE, 0, 0));
}

TEST(an_unfinished_call_to_optee_shows_the_kernel_no_result)
{
	boot_with_optee();
	optee.result = INTERRUPTED;
	OK(send(INVOKE, VALUE, 0, 0));
	EXPECT_EQ(peek(SLOT(MESSAGE, RESULT)), 0);
}

TEST(the_reply_to_an_rpc_has_few_parameters_and_perhaps_no_buffer)
{
	boot_with_optee();
	optee.result = RPC;
	optee.rpc = ALLOCATE + 1;
	OK(send(INVOKE, VALUE, 0, 0));
	OK(answer(BUFFER, 0, 8));
	optee.message[ONE_PARAMETER / 8 + COUNT] = UINT64_C(5) << 32;
	REFUSED(KEEL_NOT_SHARED, answer(VALUE, 0, 0));
}
