// SPDX-License-Identifier: BSD-3-Clause
/* It takes no lock, since one would order the CPUs and so hide the monitor's races. */
#include "secure_world.h"

#include <inttypes.h>
#include <string.h>

#include "optee.h"

#define OWNER(function) ((function) >> 24 & 0x3f)
#define ARCH_FEATURES 0x80000001U
#define HYPERVISOR_UID 0x8600ff01U
#define DEFAULT_SUSPEND UINT64_C(0xc400000c)
#define OLD_SUSPEND 0x95c1ba5eU
#define OLD_OFF 0x95c1ba5fU
#define OLD_ON 0x95c1ba60U

#define RESUME 0x32000003U
#define CALL 0x32000012U
#define BAD_ADDRESS 4U
#define INTERRUPTED 0xffff0004U
#define RPC 0xffff0005U
#define ALLOCATE 6U
#define THREADS 8U

/* As OP-TEE's optee_msg.h has it. The kernel here puts a message's own place in `session`. */
struct message {
	uint32_t command, function, session, unused[4], count;
	struct {
		uint64_t attributes, address, size, cookie;
	} parameters[];
};

static struct thread {
	struct message *rpc; /* NULL unless it waits for a reply */
	struct message *message;
	phys_t reply_place;
	uint32_t rpc_command;
} threads[THREADS];

static uint64_t replies;

static _Thread_local struct {
	uintptr_t result;
	uint32_t rpc_command;
	uint32_t rpc_count;
} answer;

static size_t size_for(uint32_t count)
{
	return sizeof(struct message) + count * sizeof(((struct message *)0)->parameters[0]);
}

static bool is_ram(uint64_t address)
{
	return address >= RAM_START && address < RAM_END;
}

static void judge_parameters(const struct message *message, uint32_t most, bool may_be_null)
{
	if (message->count > most)
		test_fail("R7: a message has %u parameters", message->count);
	for (uint32_t i = 0; i < message->count; i++) {
		uint64_t attributes = message->parameters[i].attributes;
		uint64_t start = message->parameters[i].address;
		uint8_t type = (uint8_t)attributes;
		bool shared = start >= OPTEE_SHARED && start < OPTEE_SHARED_END &&
			      message->parameters[i].size <= OPTEE_SHARED_END - start;

		if ((attributes & BIT(9)) || (type >= 5 && type <= 7))
			test_fail("R7: OP-TEE is given a list of pages, or registered memory");
		if (type >= 9 && type <= 11 && !shared && (start || !may_be_null))
			test_fail("R7: OP-TEE is given the memory at %#" PRIx64, start);
	}
}

static void work_on(struct message *message, uintptr_t *arguments)
{
	/* Each message that the monitor has at one time is in another of its pages. */
	uintptr_t number = (uintptr_t)message / PAGES(1) % THREADS;
	struct thread *thread = &threads[number];
	struct message *rpc = (void *)((char *)message + size_for(message->count));

	message->function++;
	if (answer.result == RPC)
		*rpc = (struct message){.command = answer.rpc_command, .count = answer.rpc_count};
	STORE(&thread->message,
	      answer.result == RPC || answer.result == INTERRUPTED ? message : NULL);
	STORE(&thread->rpc, answer.result == RPC ? rpc : NULL);
	STORE(&thread->rpc_command, answer.rpc_command);
	STORE(&thread->reply_place, message->session + size_for(message->count));
	arguments[3] = number;
}

static void begin_call(uintptr_t *arguments)
{
	uintptr_t address = arguments[1] << 32 | (uint32_t)arguments[2];
	struct message *message = NULL;

	if (is_ram(address))
		test_fail("R7: OP-TEE reads a message that the kernel can still change");
	memcpy(&message, &address, sizeof(address));
	if (message->command == 4 || message->command == 5)
		test_fail("R7: OP-TEE is asked to register memory");
	judge_parameters(message, 6, true);
	work_on(message, arguments);
}

static void resume_call(uintptr_t *arguments)
{
	const struct thread *thread = &threads[arguments[3] % THREADS];
	const struct message *rpc = LOAD(&thread->rpc);

	if (arguments[3] >= THREADS || !LOAD(&thread->message))
		test_fail("R7: OP-TEE is asked to resume a thread that does not wait");
	if (is_ram(arguments[1] << 32 | (uint32_t)arguments[2]) || arguments[2] % 8 == 0)
		test_fail("R7: OP-TEE is given a place for a message");
	if (rpc) {
		judge_parameters(rpc, 4, LOAD(&thread->rpc_command) != ALLOCATE);
		__atomic_fetch_add(&replies, 1, __ATOMIC_RELAXED);
	}
	work_on(LOAD(&thread->message), arguments);
}

/* Which argument says where a CPU starts, or 0. Firmware ignores a number's width and hints. */
static size_t entry_argument(uintptr_t function)
{
	uint64_t number = (function & 0xbf00ffff) | BIT(30);

	if (monitor.psci_0_1.in_use)
		return function == OLD_OFF ? 0 : 2;
	if (number == CPU_ON || number == CPU_SUSPEND)
		return 2;
	return number == SYSTEM_SUSPEND || number == DEFAULT_SUSPEND;
}

static void judge_entry_points(const uintptr_t *arguments)
{
	size_t entry = entry_argument(arguments[0]);

	if (entry && arguments[entry] != HOST_ENTRY_POINT)
		test_fail("R6: a CPU starts at %#" PRIxPTR ", past the monitor", arguments[entry]);
	for (size_t i = 0; i < HOST_CPUS; i++) {
		uintptr_t next = LOAD(&host.cpus[i].core.entry_point);

		if (next && next - TEXT_ADDRESS >= RODATA - TEXT)
			test_fail("R6: a CPU goes on to %#" PRIxPTR ", outside the text", next);
	}
}

/* The architecture's calls, the standard services, and OP-TEE's fast calls. */
static bool names_no_memory(uintptr_t function)
{
	if (monitor.psci_0_1.in_use)
		return function >= OLD_SUSPEND && function <= OLD_ON;
	return function >> 31 == 1 && (OWNER(function) == 0 || OWNER(function) == 4 ||
				       OWNER(function) == 0x32 || OWNER(function) == 0x3f);
}

static void secure_world(uintptr_t *arguments)
{
	judge_entry_points(arguments);
	if (arguments[0] == CALL)
		begin_call(arguments);
	else if (arguments[0] == RESUME)
		resume_call(arguments);
	else if (!names_no_memory(arguments[0]))
		test_fail("R7: firmware gets the unknown call %#" PRIxPTR, arguments[0]);
	arguments[0] = answer.result;
}

void open_secure_world(void)
{
	optee_init((struct range){OPTEE_SHARED, OPTEE_SHARED_END});
	host.firmware = secure_world;
}

void use_psci_0_1(void)
{
	monitor.psci_0_1 = (struct psci_0_1){true, OLD_SUSPEND, OLD_OFF, OLD_ON};
}

static void write_message(struct choices *choices, phys_t place, uint32_t count)
{
	static const uint64_t types[] = {0, 1, 3, 9, 10, 10, 11, 10 | BIT(8) | BIT(16)};
	static const uint64_t buffers[] = {0, OPTEE_SHARED, OPTEE_SHARED, OPTEE_SHARED_END - 8};

	if (place % 8 || place < OPTEE_SHARED || place + size_for(count) > OPTEE_SHARED_END)
		return;
	poke(place, choose(choices, ONE_IN(4) ? 40 : 4));
	poke(SLOT(place, 1), place);
	poke(SLOT(place, 3), (uint64_t)count << 32);
	for (uint32_t i = 0; i < count; i++) {
		phys_t parameter = place + size_for(i);

		poke(parameter, ONE_OF(types) ^ (ONE_IN(12) ? BIT(choose(choices, 20)) : 0));
		poke(SLOT(parameter, 1), ONE_IN(12) ? any_frame(choices) : ONE_OF(buffers));
		poke(SLOT(parameter, 2), ONE_IN(12) ? 9 - choose(choices, 20) : 8);
	}
}

static void aim_call(struct choices *choices, uint64_t *arguments)
{
	phys_t place = ONE_IN(6) ? OPTEE_SHARED_END - 32 * choose(choices, 12)
				 : OPTEE_SHARED + 512 * choose(choices, 8);

	write_message(choices, place, (uint32_t)choose(choices, ONE_IN(4) ? 8 : 3));
	arguments[0] = CALL;
	arguments[1] = place >> 32;
	arguments[2] = (uint32_t)place;
}

static void aim_resume(struct choices *choices, uint64_t *arguments)
{
	uint64_t number = choose(choices, THREADS);

	for (size_t i = 0; i < THREADS && !LOAD(&threads[number].message); i++)
		number = (number + 1) % THREADS;
	write_message(choices, LOAD(&threads[number].reply_place), 4);
	arguments[0] = RESUME;
	arguments[2] = (uint32_t)any_frame(choices);
	arguments[3] = number | (ONE_IN(8) ? BIT(choose(choices, 64)) : 0);
}

static uint64_t any_function(struct choices *choices)
{
	static const uint64_t families[] = {
		0x80000000, 0x80007ffe, 0x84000000, 0xc4000000,	    0xc4000000,	 0x84000050,
		0x32000000, 0xb2000000, 0xbf00ff00, HYPERVISOR_UID, OLD_SUSPEND, 0,
	};
	uint64_t family = ONE_OF(families);

	return family + choose(choices, ONE_IN(2) ? 4 : 20);
}

static void aim_anywhere(struct choices *choices, uint64_t *arguments)
{
	arguments[0] = any_function(choices);
	for (size_t i = 1; i < 3; i++) {
		uint64_t kind = choose(choices, 4);

		if (kind == 0)
			arguments[i] = any_function(choices);
		else if (kind == 1)
			arguments[i] = HOST_HARDWARE_ID(choose(choices, HOST_CPUS + 1));
		else if (kind == 2)
			arguments[i] = TEXT_ADDRESS + PAGES(choose(choices, 10)) - 4;
	}
}

struct request next_firmware_request(struct choices *choices)
{
	static const uintptr_t results[] = {0, 0, 0x10002, UINT32_MAX, INTERRUPTED, RPC, RPC, RPC};
	static void (*const aims[])(struct choices *, uint64_t *) = {aim_call, aim_resume,
								     aim_anywhere};
	struct request request = {.number = FIRMWARE_REQUEST};

	answer.result = ONE_OF(results);
	answer.rpc_command = ONE_IN(2) ? ALLOCATE : 1;
	answer.rpc_count = (uint32_t)choose(choices, ONE_IN(8) ? 6 : 3);
	ONE_OF(aims)(choices, request.arguments);
	bend(choices, &request);
	return request;
}

/* A "no" to a question about what there is, is an answer. */
bool is_firmware_refusal(uintptr_t function, uintptr_t result)
{
	return (result == BAD_ADDRESS || (intptr_t)result < 0) && function != PSCI_FEATURES &&
	       function != ARCH_FEATURES && function != HYPERVISOR_UID;
}

uint64_t rpc_replies(void)
{
	return LOAD(&replies);
}
