// SPDX-License-Identifier: BSD-3-Clause
/* Calls for SELinux, with updates and modules both genuine and spoilt, against R8 and R9. */
#include <stdio.h>
#include <string.h>

#include "../../selinux/hostile.h"
#include "fuzz.h"
#include "selinux.h"

#define FIRST_SERIAL 5

/* Of tests/selinux/fixtures.py. Only the first two are updates that the monitor may take. */
static const char *const names[] = {
	"second",    "apps",   "other-key", "unsigned",	  "raised-serial", "same-serial",  "half",
	"oversized", "module", "greedy",    "same-block", "unbounded",	   "unknown-type",
};
#define GENUINE_UPDATES 2
#define UPDATES 8

/* For a boot with a rollback counter. Only the first lets those updates in. */
static const char *const receipt_names[] = {"receipt-6",
					    "receipt-5",
					    "receipt-7",
					    "receipt-lowered",
					    "receipt-of-another-boot",
					    "receipt-by-another-key"};

static struct bytes files[COUNT_OF(names)], receipts[COUNT_OF(receipt_names)], counter_key;
static uint32_t daemon_sid, secret_sid;
static bool may_be_updated, is_counted;

void fuzz_set_up(void)
{
	boot_with_spaces();
	for (size_t i = 0; i < COUNT_OF(names); i++)
		files[i] = fixture(names[i]);
	for (size_t i = 0; i < COUNT_OF(receipt_names); i++)
		receipts[i] = fixture(receipt_names[i]);
	counter_key = fixture("counter-key");
	daemon_sid = domain("daemon");
	secret_sid = object("secret");
	domain("child");
	domain("loose");
	object("data");
	keep_ram();
}

static struct reply manage_on(unsigned int cpu, uint64_t step, uint64_t a, uint64_t b)
{
	return call_on(cpu, KEEL_CALL_MANAGE_POLICY, step, a, b);
}

static void offer_receipt(unsigned int cpu, struct choices *choices)
{
	size_t which = choose(choices, COUNT_OF(receipts));
	phys_t buffer = ONE_IN(8) ? OWN : BUFFER;

	manage_on(cpu, KEEL_STEP_DRAFT_RECEIPT, buffer, 0);
	put(receipts[which].at, receipts[which].size);
	manage_on(cpu, KEEL_STEP_TAKE_RECEIPT, buffer, 0);
	is_counted |= which == 0;
}

/* Later steps may finish what this leaves undone. */
static void offer_file(unsigned int cpu, struct choices *choices)
{
	size_t which = ONE_IN(4) ? choose(choices, UPDATES)
				 : UPDATES + choose(choices, COUNT_OF(names) - UPDATES);
	struct bytes file = files[which];
	size_t spoilt = ONE_IN(4) ? choose(choices, file.size) : SIZE_MAX;

	if (manage_on(cpu, which < UPDATES ? KEEL_STEP_BEGIN_POLICY : KEEL_STEP_BEGIN_MODULE,
		      file.size, 0)
		    .status)
		return;
	for (size_t done = 0, piece = KEEL_APPEND_MAX; done < file.size; done += piece) {
		piece = put(file.at + done, piece < file.size - done ? piece : file.size - done);
		if (spoilt - done < piece)
			*(uint8_t *)host_memory(BUFFER + spoilt - done) ^= 1 + choose(choices, 255);
		OK(manage_on(cpu, KEEL_STEP_APPEND, BUFFER, piece));
	}
	may_be_updated |= which < GENUINE_UPDATES && spoilt == SIZE_MAX;
	if (which < UPDATES && !ONE_IN(8))
		manage_on(cpu, KEEL_STEP_VERIFY, 0, 0);
	if (which < UPDATES && ONE_IN(2))
		offer_receipt(cpu, choices);
	if (!ONE_IN(8))
		manage_on(cpu, KEEL_STEP_COMMIT, 0, 0);
}

static void find_any_sid(unsigned int cpu, struct choices *choices)
{
	static const char *const types[] = {
		"r:init",	"r:child",	 "r:untrusted_app", "r:a_b_c.own",
		"r:greedy.own", "object_r:data", "object_r:later",  "r:"};
	static const char *const ranges[] = {"s0", "s0:c0", "s0-s0:c0.c2", "s0:c2,c0", "s1", ""};
	const char *type = ONE_OF(types);
	char text[64];
	size_t length = (size_t)snprintf(text, sizeof(text), "u:%s:%s", type, ONE_OF(ranges));

	if (ONE_IN(4))
		text[choose(choices, length)] = (char)any_word(choices);
	call_on(cpu, KEEL_CALL_FIND_SID, BUFFER, put(text, length), ONE_IN(2));
}

static uint64_t recent_sid(struct choices *choices)
{
	return published->sids - choose(choices, 10);
}

static void change_domain(unsigned int cpu, struct choices *choices)
{
	uint64_t space = ONE_OF(spaces);
	uint64_t sid = recent_sid(choices);
	uint64_t how = ONE_IN(2) ? 0 : KEEL_DOMAIN_EXEC | recent_sid(choices);

	if (!how)
		call_on(cpu, KEEL_CALL_SWITCH_SPACE, space, 0, 0);
	call_on(cpu, KEEL_CALL_SET_DOMAIN, space, sid,
		how | (ONE_IN(4) ? KEEL_DOMAIN_BY_KERNEL : 0));
}

static void ask_about_recent_sids(unsigned int cpu, struct choices *choices)
{
	uint64_t question = any_question(choices) & ~(uint64_t)UINT32_MAX;

	question |= recent_sid(choices);
	question |= recent_sid(choices) << 16;
	if (ONE_IN(4))
		call_on(cpu, KEEL_CALL_ASK, question, BUFFER, choose(choices, 8));
	else
		call_on(cpu, KEEL_CALL_DECIDE, question, 0, 0);
}

static void remove_module(unsigned int cpu, struct choices *choices)
{
	manage_on(cpu, KEEL_STEP_READ_MODULE, BUFFER, choose(choices, 3));
	manage_on(cpu, KEEL_STEP_REMOVE_MODULE, BUFFER, put_text(ONE_IN(2) ? "a.b_c" : "greedy"));
}

static bool has_type(uint32_t sid, const char *type)
{
	const char *text = text_of(sid | KEEL_CONTEXT_EVEN_INVALID) + strlen("u:r:");

	return !strncmp(text, type, strlen(type)) && text[strlen(type)] == ':';
}

/* What the fixtures' policies let a space become, if it could be in `daemon` or the kernel's. */
static void judge_domain(uint32_t before, uint32_t after)
{
	bool by_exec = has_type(after, "kernel") || has_type(after, "init") ||
		       has_type(after, "daemon") || has_type(after, "child");
	bool app = has_type(after, "untrusted_app") || has_type(after, "a_b_c.own") ||
		   has_type(after, "greedy.own");
	bool by_setcon = has_type(after, "child") || (app && may_be_updated);

	if (before ? !has_type(before, "daemon") || !by_setcon : !by_exec && !by_setcon)
		test_fail("R8: a space has entered %s", text_of(after));
}

static void judge_policy(uint64_t serial_before)
{
	uint64_t question = KEEL_QUESTION(KEEL_ACCESS, daemon_sid, secret_sid, FILE_CLASS, 0);
	struct keel_answer answer;

	if (!published->enforcing || published->serial < serial_before ||
	    (published->serial != FIRST_SERIAL && !(may_be_updated && is_counted)))
		test_fail("R9: the policy has changed, and not by a genuine update");
	if (!cached(question, &answer))
		OK(call_on(0, KEEL_CALL_DECIDE, question, 0, 0));
	if (decide(question).value && published->serial == FIRST_SERIAL)
		test_fail("R9: a decision between system types has changed");
}

void fuzz_one(const uint8_t *bytes, size_t size)
{
	static void (*const moves[])(unsigned int cpu, struct choices *choices) = {
		any_call,      any_call,      any_call,
		any_call,      offer_file,    find_any_sid,
		change_domain, change_domain, ask_about_recent_sids,
		remove_module,
	};
	struct choices step, *choices = &step;

	is_counted = size == 0 || bytes[0] % 2;
	if (!is_counted)
		selinux_use_counter((const void *)counter_key.at,
				    (const uint8_t *)"this boot's once");
	while (next_step(choices, &bytes, &size)) {
		unsigned int cpu = (unsigned int)choose(choices, HOST_CPUS);
		uint64_t serial = published->serial;
		uint32_t before[SPACES];

		for (size_t i = 0; i < SPACES; i++)
			before[i] = domain_of(spaces[i]);
		ONE_OF(moves)(cpu, choices);
		for (size_t i = 0; i < SPACES; i++) {
			if (domain_of(spaces[i]) != before[i])
				judge_domain(before[i], domain_of(spaces[i]));
		}
		judge_policy(serial);
	}
	expect_true_cache();
}
