// SPDX-License-Identifier: BSD-3-Clause
/* Arguments that no honest kernel passes, and answers at the edges of the policy. */
#include <stdio.h>
#include <string.h>

#include "machine.h"
#include "space.h"
#include "state.h"

#define QUESTION(kind, source, target, class) KEEL_QUESTION(KEEL_##kind, source, target, class, 0)

static struct reply setcon(uint64_t space, uint64_t sid)
{
	return call(KEEL_CALL_SET_DOMAIN, space, sid, 0);
}

static struct reply question(uint64_t word)
{
	return call(KEEL_CALL_DECIDE, word, 0, 0);
}

TEST(a_boot_with_no_policy_has_no_room_and_no_answers)
{
	power_on("no-authority");
	lock();
	EXPECT_EQ(selinux_memory_size(&selinux.authority), 0);
	REFUSED(KEEL_NO_POLICY, call(KEEL_CALL_ASK, 0, BUFFER, 0));
	REFUSED(KEEL_NO_POLICY, call(KEEL_CALL_READ_CONTEXT, BUFFER, 64, KEEL_SID_KERNEL));
}

TEST(the_kernel_names_few_classes_in_little_memory_of_its_own)
{
	power_on("authority");
	EXPECT(!(published->flags & KEEL_POLICY_DEVELOPMENT_KEY));
	memset(host_memory(BUFFER), 0, 2 * PAGE_SIZE);
	OK(manage(DESCRIBE_CLASS, BUFFER, 2 * PAGE_SIZE));
	REFUSED(KEEL_BAD_ARGUMENT, manage(DESCRIBE_CLASS, BUFFER, 0));
	memset(selinux.store->classes.names, 0, CLASS_NAMES_SIZE);
	REFUSED(KEEL_BAD_ARGUMENT, manage(DESCRIBE_CLASS, OWN, 8));
	for (size_t used = 2 * PAGE_SIZE; used < CLASS_NAMES_SIZE; used += 2 * PAGE_SIZE)
		OK(manage(DESCRIBE_CLASS, BUFFER, 2 * PAGE_SIZE));
	REFUSED(KEEL_BAD_ARGUMENT, manage(DESCRIBE_CLASS, BUFFER, 1));

	classes_init();
	for (size_t count = 0; count < CLASSES_MAX; count++)
		OK(manage(DESCRIBE_CLASS, BUFFER, 1));
	REFUSED(KEEL_BAD_ARGUMENT, manage(DESCRIBE_CLASS, BUFFER, 1));
}

TEST(an_image_is_judged_by_its_form_and_comes_in_small_pieces)
{
	struct bytes trailer = {(uint8_t[72]){"KEELSIG1"}, 72};

	power_on("authority");
	lock();
	REFUSED(KEEL_POLICY_MALFORMED, load_policy("module"));
	OK(load_policy("first"));
	OK(stage(KEEL_STEP_BEGIN_POLICY, trailer));
	REFUSED(KEEL_POLICY_MALFORMED, manage(VERIFY, 0, 0));
	REFUSED(KEEL_MODULE_TOO_LARGE, add_module("too-many-types"));
	REFUSED(KEEL_MODULE_TOO_LARGE, manage(BEGIN_MODULE, KEEL_MODULE_SIZE_MAX + 1, 0));
	OK(manage(BEGIN_MODULE, KEEL_MODULE_SIZE_MAX, 0));
	REFUSED(KEEL_BAD_ARGUMENT, manage(APPEND, BUFFER, KEEL_APPEND_MAX + 1));
	REFUSED(KEEL_BAD_ARGUMENT, manage(REMOVE_MODULE, BUFFER, KEEL_TEXT_MAX + 1));
}

TEST(the_first_policy_needs_no_receipt)
{
	power_on("authority");
	selinux_use_counter((const void *)fixture("counter-key").at, (const uint8_t[16]){0});
	lock();
	OK(load_policy("first"));
}

TEST(a_malformed_question_gets_no_answer)
{
	boot();

	uint32_t daemon = domain("daemon"), data = object("data");
	uint64_t good = QUESTION(ACCESS, daemon, data, FILE_CLASS);

	REFUSED(KEEL_BAD_ARGUMENT, question(QUESTION(ACCESS, daemon, data, UNKNOWN_CLASS + 1)));
	REFUSED(KEEL_BAD_ARGUMENT, question(QUESTION(BOUNDED + 1, daemon, data, FILE_CLASS)));
	REFUSED(KEEL_BAD_ARGUMENT, call(KEEL_CALL_ASK, good, BUFFER, KEEL_TEXT_MAX + 1));
	REFUSED(KEEL_BAD_ARGUMENT, call(KEEL_CALL_ASK, good, OWN - sizeof(struct keel_answer), 1));
	put_text("untouched");
	REFUSED(KEEL_BAD_ARGUMENT, call(KEEL_CALL_ASK, 0, BUFFER, 0));
	REFUSED(KEEL_BAD_ARGUMENT, call(KEEL_CALL_ASK, good & ~(UINT64_C(0xf) << 44), BUFFER, 0));
	EXPECT(!memcmp(host_memory(BUFFER), "untouched", strlen("untouched")));
	REFUSED(KEEL_BAD_ARGUMENT, call(KEEL_CALL_READ_CONTEXT, BUFFER, 64, published->sids + 1));
}

TEST(a_question_asked_twice_takes_one_way_of_the_cache)
{
	struct keel_answer answer;

	boot();

	uint64_t first = QUESTION(ACCESS, domain("daemon"), object("data"), FILE_CLASS);
	uint64_t second = first;

	do
		second += BIT(48);
	while (KEEL_CACHE_SET(second) != KEEL_CACHE_SET(first));
	OK(question(first));
	OK(question(first));
	EXPECT_EQ(published->cache[KEEL_CACHE_SET(first)][1].question, 0);
	OK(question(second));
	OK(question(second));
	EXPECT(cached(first, &answer) && cached(second, &answer));
}

TEST(each_kind_of_label_has_its_own_rules_and_is_valid)
{
	boot();
	OK(load_policy("labels"));

	uint32_t daemon = domain("daemon"), data = object("data");
	uint32_t lowly = (uint32_t)OK(find_sid("lowly:r:daemon:s0", false));
	uint32_t high = (uint32_t)OK(find_sid("u:r:daemon:s0:c0", false));
	uint32_t invalid = (uint32_t)OK(find_sid("u:object_r:gone:s0", true));
	struct keel_answer member = decide(QUESTION(MEMBER_SID, daemon, data, FILE_CLASS));

	EXPECT(member.value == object("secret") && !member.flags);
	EXPECT_EQ(decide(QUESTION(CHANGE_SID, daemon, data, FILE_CLASS)).value, object("named"));
	EXPECT_EQ(decide(QUESTION(NEW_SID, daemon, data, 0)).value, data);
	EXPECT_EQ(decide(QUESTION(RANGE_SID, invalid, data, 0)).value, object("unlabeled"));
	REFUSED(KEEL_INVALID_CONTEXT, question(QUESTION(RANGE_SID, lowly, high, 0)));
	REFUSED(KEEL_INVALID_CONTEXT,
		question(QUESTION(NEW_SID, daemon, object("daemon_exec"), PROCESS_CLASS)));
	REFUSED(KEEL_INVALID_CONTEXT,
		find_sid("u:object_r:data:s0:a0,a2,a4,a6,a8,a10,a12,a14,a16,a18,a20,a22,a24,a26,"
			 "a28,a30,a32,a34",
			 false));
}

TEST(with_no_ioctl_rule_every_command_has_the_access)
{
	boot();

	uint32_t app = domain("untrusted_app"), data = object("data");

	EXPECT_EQ(decide(KEEL_QUESTION(KEEL_IOCTL, app, data, FILE_CLASS, 0x5401)).value, READ);
}

TEST(a_sid_reads_back_as_it_was_given)
{
	static const char later[] = "u:object_r:later:s0-s0";
	char text[200] = {0};

	boot();
	memset(text, 'x', sizeof(text) - 1);

	uint64_t lengthy = OK(find_sid(text, true)), sid = OK(find_sid(later, true));

	EXPECT(!strcmp(text_of(lengthy | KEEL_CONTEXT_EVEN_INVALID), text));
	EXPECT(!strcmp(text_of(sid | KEEL_CONTEXT_ONLY_INVALID | KEEL_CONTEXT_EVEN_INVALID),
		       later));
	OK(load_policy("second"));
	EXPECT(!strcmp(text_of(sid), later));
}

TEST(short_texts_take_no_more_than_half_of_the_sids)
{
	char text[8];
	struct reply reply;

	boot();
	do {
		(void)snprintf(text, sizeof(text), "%x", (uint16_t)published->sids);
		reply = call_on(0, KEEL_CALL_FIND_SID, BUFFER, put_text(text), true);
	} while (reply.status == KEEL_OK);
	REFUSED(KEEL_NO_SID_LEFT, reply);
	EXPECT(published->sids <= SIDS_MAX / 2 + KEEL_INITIAL_SIDS);
}

TEST(even_a_permissive_domain_moves_only_between_valid_sids)
{
	boot();
	OK(load_policy("labels"));
	OK(call(KEEL_CALL_SWITCH_SPACE, new_space(false), 0, 0));
	REFUSED(KEEL_FORBIDDEN_TRANSITION, setcon(space_id(host.cpus[0].core.space), 0));

	uint64_t space = start_daemon();
	uint32_t transitions = published->transition_count;

	REFUSED(KEEL_FORBIDDEN_TRANSITION, setcon(space, OK(find_sid("u:r:gone:s0", true))));
	REFUSED(KEEL_FORBIDDEN_TRANSITION, call(KEEL_CALL_SET_DOMAIN, new_space(false),
						domain("init"), KEEL_DOMAIN_EXEC | UINT16_MAX));
	OK(setcon(space, domain("daemon")));
	EXPECT_EQ(published->transition_count, transitions);
	OK(setcon(space, domain("init")));
}

TEST(a_permission_that_the_policy_lacks_follows_its_word_on_the_unknown)
{
	boot();

	uint64_t space = start_daemon();

	OK(load_policy("no-setcurrent"));
	REFUSED(KEEL_FORBIDDEN_TRANSITION, setcon(space, domain("child")));
	OK(load_policy("lenient-no-setcurrent"));
	REFUSED(KEEL_FORBIDDEN_TRANSITION, setcon(space, domain("init")));
	OK(setcon(space, domain("child")));
}
