// SPDX-License-Identifier: BSD-3-Clause
/* SIDs, and the answers about them. */
#include <stdio.h>
#include <string.h>

#include "frame.h"
#include "machine.h"
#include "sids.h"

#define ABOUT_FILE(kind, source, target, detail) \
	KEEL_QUESTION(kind, domain(source), object(target), FILE_CLASS, detail)
#define EXPECT_TEXT(which, text) EXPECT(strcmp(text_of(which), text) == 0)

static struct keel_answer about(enum keel_question_kind kind, const char *source,
				const char *target, uint16_t detail)
{
	return decide(ABOUT_FILE(kind, source, target, detail));
}

TEST(answers_have_the_kernels_numbers_or_the_policys)
{
	boot();
	EXPECT_EQ(about(KEEL_ACCESS, "daemon", "data", 0).value, READ | IOCTL);
	EXPECT_EQ(about(KEEL_ACCESS, "daemon", "data", 0).audit_allow, IOCTL);
	EXPECT_EQ(about(KEEL_ACCESS, "daemon", "secret", 0).value, 0);
	EXPECT_EQ(about(KEEL_ACCESS, "daemon", "secret", 0).audit_deny, ~(uint32_t)WRITE);
	EXPECT_EQ(about(KEEL_ACCESS, "daemon", "secret", 0).flags, 0);
	EXPECT_EQ(about(KEEL_ACCESS, "loose", "secret", 0).flags, KEEL_ANSWER_PERMISSIVE);

	uint64_t question = KEEL_QUESTION(KEEL_ACCESS, domain("daemon"), object("data"),
					  KEEL_POLICY_CLASS | 2, 0);
	struct keel_answer answer;

	EXPECT_EQ(ask(question, "").value, 5);
	EXPECT(!cached(question, &answer));
}

TEST(what_the_policy_lacks_is_allowed_only_if_it_says_so)
{
	boot();

	uint64_t novelty = KEEL_QUESTION(KEEL_ACCESS, 1, 1, UNKNOWN_CLASS, 0);

	EXPECT_EQ(decide(novelty).value, 0);
	OK(load_policy("lenient"));
	EXPECT(published->flags & KEEL_POLICY_ALLOW_UNKNOWN);
	EXPECT_EQ(decide(novelty).value, 1);
	EXPECT_EQ(file_access(domain("init"), object("secret")), UNKNOWN);
}

TEST(an_ioctl_is_judged_and_audited_by_its_command)
{
	boot();
	EXPECT_EQ(about(KEEL_ACCESS, "daemon", "data", 0).flags, KEEL_ANSWER_DEPENDS);
	EXPECT(about(KEEL_IOCTL, "daemon", "data", 0x5401).value & IOCTL);
	EXPECT_EQ(about(KEEL_IOCTL, "daemon", "data", 0x5401).audit_allow, 0);
	EXPECT_EQ(about(KEEL_IOCTL, "daemon", "data", 0x5402).audit_allow, IOCTL);
	EXPECT_EQ(about(KEEL_IOCTL, "daemon", "data", 0x5403).value, 0);
	EXPECT_EQ(about(KEEL_IOCTL, "daemon", "data", 0x5403).audit_deny, 0);
	EXPECT(about(KEEL_IOCTL, "daemon", "data", 0x5404).audit_deny & IOCTL);
	EXPECT_EQ(about(KEEL_IOCTL, "daemon", "data", 0x5501).value, 0);
}

TEST(new_labels_bounds_and_relabelling)
{
	boot();
	EXPECT_EQ(about(KEEL_NEW_SID, "daemon", "data", 0).value, object("made"));
	EXPECT_EQ(about(KEEL_NEW_SID, "daemon", "data", 0).flags, KEEL_ANSWER_DEPENDS);
	EXPECT_EQ(about(KEEL_NEW_SID, "init", "data", 0).flags, 0);
	EXPECT_EQ(about(KEEL_CHANGE_SID, "daemon", "data", 0).value, object("data"));
	EXPECT_EQ(ask(ABOUT_FILE(KEEL_NEW_SID, "daemon", "data", 0), "special").value,
		  object("named"));
	EXPECT_EQ(decide(KEEL_QUESTION(KEEL_NEW_SID, KEEL_SID_KERNEL, object("data"), PROCESS_CLASS,
				       0))
			  .value,
		  KEEL_SID_KERNEL);

	uint64_t ranged = OK(find_sid("u:r:init:s0:c1", false));

	EXPECT_TEXT(decide(KEEL_QUESTION(KEEL_RANGE_SID, domain("daemon"), ranged, 0, 0)).value,
		    "u:r:daemon:s0:c1");
	EXPECT(decide(KEEL_QUESTION(KEEL_BOUNDED, domain("daemon"), domain("child"), 0, 0)).value);
	EXPECT(!decide(KEEL_QUESTION(KEEL_BOUNDED, domain("child"), domain("daemon"), 0, 0)).value);
	EXPECT(about(KEEL_VALID_CHANGE, "init", "data", (uint16_t)domain("init")).value);
	EXPECT(!about(KEEL_VALID_CHANGE, "init", "data", (uint16_t)domain("daemon")).value);
}

TEST(a_context_has_one_sid_however_it_is_written)
{
	boot();

	uint64_t sid = OK(find_sid("u:r:init:s0:c2,c0,c1-s0:c0.c2", false));

	EXPECT_EQ(OK(find_sid("u:r:init:s0:c0.c2", false)), sid);
	EXPECT_TEXT(sid, "u:r:init:s0:c0.c2");
	EXPECT_TEXT(KEEL_SID_KERNEL, "u:r:kernel:s0");
	EXPECT_TEXT(2, "u:object_r:unlabeled:s0");
	put_text("untouched");
	EXPECT_EQ(OK(call(KEEL_CALL_READ_CONTEXT, BUFFER, 16, sid)), 17);
	EXPECT(!memcmp(host_memory(BUFFER), "untouched", 9));
}

TEST(an_invalid_context_is_unlabeled_until_a_policy_knows_it)
{
	const char *text = "u:object_r:later:s0";

	boot();
	REFUSED(KEEL_INVALID_CONTEXT, find_sid(text, false));

	uint32_t sid = (uint32_t)OK(find_sid(text, true));

	REFUSED(KEEL_INVALID_CONTEXT, find_sid(text, false));
	EXPECT_TEXT(sid, "u:object_r:unlabeled:s0");
	EXPECT_TEXT(sid | KEEL_CONTEXT_EVEN_INVALID, text);
	EXPECT_EQ(file_access(domain("daemon"), sid), 0);
	OK(load_policy("second"));
	EXPECT_EQ(object("later"), sid);
	EXPECT_TEXT(sid | KEEL_CONTEXT_EVEN_INVALID | KEEL_CONTEXT_ONLY_INVALID, "");
	EXPECT_EQ(file_access(domain("daemon"), sid), WRITE);
}

TEST(no_answer_is_cached_for_a_sid_yet_to_be_given)
{
	boot();

	uint32_t next = published->sids + 1;

	REFUSED(KEEL_BAD_ARGUMENT,
		call(KEEL_CALL_DECIDE, KEEL_QUESTION(KEEL_ACCESS, next, 1, 1, 0), 0, 0));
	REFUSED(KEEL_BAD_ARGUMENT,
		call(KEEL_CALL_DECIDE, KEEL_QUESTION(KEEL_ACCESS, 1, next, 1, 0), 0, 0));
	REFUSED(KEEL_BAD_ARGUMENT,
		call(KEEL_CALL_DECIDE, KEEL_QUESTION(KEEL_VALID_CHANGE, 1, 1, 1, next), 0, 0));
	EXPECT_EQ(domain("init"), next);
}

static unsigned int flood(void)
{
	static unsigned int serial;
	struct reply reply = {0};
	unsigned int made = 0;
	char text[64];

	for (; !reply.status; made += !reply.status) {
		(void)snprintf(text, sizeof(text), "u:object_r:flood:s0:c%u", serial++);
		reply = call_on(0, KEEL_CALL_FIND_SID, BUFFER, put_text(text), true);
	}
	REFUSED(KEEL_NO_SID_LEFT, reply);
	return made;
}

TEST(a_domain_that_floods_the_sid_table_leaves_room_for_others)
{
	boot();

	uint64_t init = start_init();

	start_daemon();

	uint32_t known = object("data");
	unsigned int first = flood();

	EXPECT(first > 9000);
	EXPECT_EQ(object("data"), known);
	OK(call(KEEL_CALL_SWITCH_SPACE, new_space(true), 0, 0));
	EXPECT_EQ(flood(), 0);
	OK(call(KEEL_CALL_SWITCH_SPACE, init, 0, 0));
	EXPECT(flood() > first * 2 / 5);
}

TEST(a_sid_keeps_its_meaning_however_many_others_are_used)
{
	static uint32_t others[3 * CONTEXTS_KEPT];
	char text[64];

	boot();

	uint64_t question = ABOUT_FILE(KEEL_ACCESS, "daemon", "data", 0);
	uint32_t daemon = domain("daemon");

	for (size_t i = 0; i < COUNT_OF(others); i++) {
		(void)snprintf(text, sizeof(text), "u:object_r:unknown%zu:s0", i);
		others[i] = (uint32_t)call_on(0, KEEL_CALL_FIND_SID, BUFFER, put_text(text), true)
				    .value;
	}
	/* Each of these is parsed again, so the daemon's context takes every age in turn. */
	for (size_t i = 0; i < COUNT_OF(others); i++) {
		EXPECT(others[i]);
		EXPECT_EQ(ask(KEEL_QUESTION(KEEL_RANGE_SID, daemon, others[i], 0, 0), "").value,
			  daemon);
	}
	EXPECT_EQ(ask(question, "").value, READ | IOCTL);
}

static unsigned int flood_as(uint64_t parent, uint32_t sid)
{
	OK(call(KEEL_CALL_SWITCH_SPACE, parent, 0, 0));

	uint64_t space = new_space(true);

	OK(call(KEEL_CALL_SWITCH_SPACE, space, 0, 0));
	OK(call(KEEL_CALL_SET_DOMAIN, space, sid, 0));
	return flood();
}

TEST(the_domains_of_a_module_have_one_share_of_the_sid_table)
{
	uint32_t domains[20];
	unsigned int taken = 0;
	char type[16];

	boot();
	OK(load_policy("apps"));
	OK(add_module("many-domains"));

	uint64_t daemon = start_daemon();

	for (size_t i = 0; i < COUNT_OF(domains); i++) {
		(void)snprintf(type, sizeof(type), "many.d%zu", i);
		domains[i] = domain(type);
	}
	for (size_t i = 0; i < COUNT_OF(domains); i++)
		taken += flood_as(daemon, domains[i]);

	/* The next module in that slot does not inherit the debt. */
	OK(manage(REMOVE_MODULE, BUFFER, put_text("many")));
	OK(add_module("module"));
	OK(call(KEEL_CALL_SWITCH_SPACE, daemon, 0, 0));
	EXPECT(flood_as(daemon, domain("a_b_c.own")) > taken * 2 / 5);
}

TEST(buffers_must_be_ordinary_data)
{
	const phys_t places[] = {PUBLISHED, ROOTS, BUFFER - 4, OWN - 4, OWN, 0, UINT64_MAX - 3};

	boot();
	OK(add_module("module"));
	OK(manage(BEGIN_MODULE, 64, 0));
	for (size_t i = 0; i < COUNT_OF(places); i++) {
		phys_t at = places[i];

		REFUSED(KEEL_BAD_ARGUMENT, call(KEEL_CALL_FIND_SID, at, 8, true));
		REFUSED(KEEL_BAD_ARGUMENT, call(KEEL_CALL_READ_CONTEXT, at, 64, KEEL_SID_KERNEL));
		REFUSED(KEEL_BAD_ARGUMENT,
			call(KEEL_CALL_ASK, KEEL_QUESTION(KEEL_ACCESS, 1, 1, 1, 0), at, 0));
		REFUSED(KEEL_BAD_ARGUMENT, manage(APPEND, at, 8));
		REFUSED(KEEL_BAD_ARGUMENT, manage(REMOVE_MODULE, at, 8));
		REFUSED(KEEL_BAD_ARGUMENT, manage(READ_MODULE, at, 0));
	}
	REFUSED(KEEL_BAD_ARGUMENT, call(KEEL_CALL_FIND_SID, BUFFER, KEEL_TEXT_MAX + 1, true));
	REFUSED(KEEL_BAD_ARGUMENT, call(KEEL_CALL_FIND_SID, BUFFER, 0, true));
	EXPECT_EQ(frame_state(BUFFER) | frame_state(OWN - 4), 0); /* nothing is still held */
	EXPECT_EQ(*(uint32_t *)host_memory(OWN - 4), 0xa7a7a7a7);
}

TEST(a_direct_write_is_logged_under_its_rule)
{
	boot();
	REFUSED(KEEL_POLICY_ACCESS, call(KEEL_CALL_REPORT_WRITE, PUBLISHED, 0, 0));
	REFUSED(KEEL_DOMAIN_ACCESS, call(KEEL_CALL_REPORT_WRITE,
					 PUBLISHED + offsetof(struct keel_policy, domains), 0, 0));
	REFUSED(KEEL_POLICY_ACCESS,
		call(KEEL_CALL_REPORT_WRITE, PUBLISHED + offsetof(struct keel_policy, enforcing), 0,
		     0));
}
