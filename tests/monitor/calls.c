// SPDX-License-Identifier: BSD-3-Clause
#include "calls.h"

#include <string.h>

#include "audit.h"
#include "firmware.h"
#include "oracle.h"

static struct cpu *current;
static bool lightly;

void on_cpu(unsigned int index)
{
	current = &host.cpus[index].core;
}

void watch_lightly(bool light)
{
	lightly = light;
}

static uint64_t digest(void)
{
	return lightly ? 0 : state_digest();
}

uint64_t peek(phys_t address)
{
	return LOAD((uint64_t *)host_memory(address));
}

void poke(phys_t address, uint64_t value)
{
	STORE((uint64_t *)host_memory(address), value);
}

uint32_t *word_of(phys_t frame)
{
	EXPECT(frame >= RAM_START && frame < RAM_END);
	return &monitor.frames[frame / PAGES(1) - monitor.first_frame];
}

const struct keel_log *shared_log(void)
{
	return host_memory(SHARED + KEEL_SHARED_LOG);
}

const struct keel_refusal *last_refusal(void)
{
	const struct keel_log *log = shared_log();
	uint64_t index = log->refusals - 1;

	return index < KEEL_LOG_FIRST ? &log->first[index] : &log->recent[index % KEEL_LOG_RECENT];
}

/* Returns the status of the one refusal that a call has logged, or KEEL_OK if there is none. */
static uintptr_t logged_since(uint64_t refusals)
{
	if (shared_log()->refusals == refusals)
		return KEEL_OK;
	EXPECT_EQ(shared_log()->refusals, refusals + 1);
	EXPECT_EQ(last_refusal()->sequence, refusals + 1);
	EXPECT_EQ(last_refusal()->cpu, current->index);
	return last_refusal()->status;
}

static void check_rules(void)
{
	if (!shared_log()->locked)
		return;
	oracle_check();
	if (!lightly)
		EXPECT_EQ(audit_tables().disagreements, 0);
}

struct reply call(uintptr_t number, uint64_t a, uint64_t b, uint64_t c)
{
	uint64_t refusals = shared_log()->refusals;
	uint64_t before = digest();
	struct reply reply = monitor_call(number, a, b, c, current);
	bool batch = number == KEEL_CALL_SET_ENTRIES || number == KEEL_CALL_CLEAR_ENTRIES ||
		     number == KEEL_CALL_FLIP_ENTRIES;
	/* These three are the services' answers, and not refusals. */
	bool answer = reply.status == KEEL_NEEDS_TABLE || reply.status == KEEL_NO_LEASE ||
		      reply.status == KEEL_INVALID_CONTEXT;

	EXPECT_EQ(logged_since(refusals), answer ? KEEL_OK : reply.status);
	/* A batch keeps the entries that came before the refused one. */
	if (reply.status != KEEL_OK && !answer && !(batch && reply.value > 0)) {
		EXPECT_EQ(reply.value, 0);
		EXPECT_EQ(digest(), before);
	} else {
		check_rules();
	}
	return reply;
}

struct reply call_firmware(uintptr_t function, uintptr_t a, uintptr_t b, uintptr_t c)
{
	uintptr_t arguments[FIRMWARE_ARGUMENTS] = {function, a, b, c, 4, 5, 6, 7};
	uint64_t refusals = shared_log()->refusals;
	uint64_t before = digest();

	firmware_call(current, arguments);

	struct reply reply = {logged_since(refusals), arguments[0]};

	if (reply.status != KEEL_OK)
		EXPECT_EQ(digest(), before);
	else
		check_rules();
	return reply;
}

struct reply call_unwatched(unsigned int cpu, uintptr_t number, uint64_t a, uint64_t b)
{
	void (*interleave)(void) = host.interleave;

	host.interleave = NULL;

	struct reply reply = monitor_call(number, a, b, 0, &host.cpus[cpu].core);

	host.interleave = interleave;
	return reply;
}

uint64_t expect_ok(struct reply reply, const char *text, const char *file, int line)
{
	expect_equal(reply.status, KEEL_OK, text, file, line);
	return reply.value;
}

void expect_stop(void (*action)(void), const char *words)
{
	jmp_buf stopped;

	host.on_stop = &stopped;
	if (setjmp(stopped) == 0) {
		action();
		test_fail("the machine went on, and should have stopped with \"%s\"", words);
	}
	host.on_stop = NULL;
	if (!strstr(host.stop_reason, words))
		test_fail("the machine stopped with \"%s\", not \"%s\"", host.stop_reason, words);
}
