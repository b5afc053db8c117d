// SPDX-License-Identifier: BSD-3-Clause
/* R9 */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "machine.h"

#define NAME_CASE(name, rule, reason, meaning) \
	case KEEL_##name:                      \
		return #name;

static const char *name_of(uintptr_t status)
{
	switch (status) {
		KEEL_REFUSALS(NAME_CASE)
	default:
		return "no refusal";
	}
}

static void expect_first_policy(void)
{
	uint64_t question =
		KEEL_QUESTION(KEEL_ACCESS, domain("daemon"), object("secret"), FILE_CLASS, 0);

	EXPECT_EQ(published->serial, 5);
	EXPECT_EQ(ask(question, "").value, 0);
	EXPECT_EQ(file_access(domain("daemon"), object("data")), READ | IOCTL);
}

/* The list has a line "FILE REFUSAL" for each. */
static void expect_refusals(const char *list, struct reply (*load)(const char *))
{
	char *rest = NULL;
	char *file = strtok_r((char *)fixture(list).at, " \n", &rest);

	EXPECT(file);
	for (; file; file = strtok_r(NULL, " \n", &rest)) {
		const char *expected = strtok_r(NULL, " \n", &rest);
		uint32_t generation = published->generation;
		const char *got = name_of(load(file).status);

		if (strcmp(got, expected) != 0)
			test_fail("%s got %s, not %s", file, got, expected);
		EXPECT(manage(COMMIT, 0, 0).status != KEEL_OK);
		EXPECT_EQ(published->generation, generation);
		expect_first_policy();
	}
}

TEST(no_space_runs_before_the_manifests_policy_is_enforced)
{
	power_on("authority");
	REFUSED(KEEL_NO_SUCH_CALL, manage(BEGIN_POLICY, 1, 0));
	REFUSED(KEEL_NO_SUCH_CALL, call(KEEL_CALL_DECIDE, 0, 0, 0));
	REFUSED(KEEL_BAD_ARGUMENT, manage(DESCRIBE_CLASS, BUFFER, put_text("no end")));
	lock();
	REFUSED(KEEL_BAD_ARGUMENT, manage(DESCRIBE_CLASS, BUFFER, put("file", 5)));
	REFUSED(KEEL_NO_POLICY, manage(ENFORCE, 1, 0));
	REFUSED(KEEL_NO_POLICY, add_module("module"));
	REFUSED(KEEL_NO_POLICY, find_sid("u:r:init:s0", true));
	REFUSED(KEEL_POLICY_NOT_IN_MANIFEST, load_policy("unsigned"));
	REFUSED(KEEL_BAD_ARGUMENT, manage(COMMIT, 0, 0));
	OK(load_policy("first"));
	REFUSED(KEEL_NO_POLICY, call(KEEL_CALL_CREATE_SPACE, ROOTS, 0, 0));
	OK(manage(ENFORCE, 1, 0));
	OK(call(KEEL_CALL_CREATE_SPACE, ROOTS, 0, 0));
	REFUSED(KEEL_ALWAYS_ENFORCING, manage(ENFORCE, 0, 0));
}

TEST(a_boot_with_no_policy_never_gets_one)
{
	power_on("no-authority");
	lock();
	REFUSED(KEEL_NO_POLICY, load_policy("first"));
	REFUSED(KEEL_NO_POLICY, load_policy("second"));
	REFUSED(KEEL_NO_POLICY,
		call(KEEL_CALL_DECIDE, KEEL_QUESTION(KEEL_ACCESS, 1, 1, 1, 0), 0, 0));
	REFUSED(KEEL_NO_POLICY, call(KEEL_CALL_SET_DOMAIN, new_space(false), 1, KEEL_DOMAIN_EXEC));
}

TEST(each_bad_update_is_refused_by_name)
{
	boot();
	expect_refusals("bad-updates", load_policy);
	OK(load_policy("second"));
}

TEST(an_update_changes_the_answers_and_keeps_the_sids)
{
	boot();

	uint64_t space = start_daemon();
	uint32_t secret = object("secret");

	EXPECT_EQ(file_access(domain_of(space), secret), 0);
	OK(stage(KEEL_STEP_BEGIN_POLICY, fixture("second")));
	OK(manage(VERIFY, 0, 0));
	expect_first_policy();
	OK(manage(COMMIT, 0, 0));
	EXPECT(published->serial == 6 && published->generation == 2 && published->enforcing);
	EXPECT_EQ(file_access(domain_of(space), secret), READ);
	REFUSED(KEEL_BAD_ARGUMENT, manage(COMMIT, 0, 0));
	REFUSED(KEEL_POLICY_NOT_NEWER, load_policy("second"));
	REFUSED(KEEL_POLICY_UNSIGNED, load_policy("first"));
}

TEST(only_the_bytes_that_were_verified_can_be_committed)
{
	boot();
	OK(stage(KEEL_STEP_BEGIN_POLICY, fixture("second")));
	REFUSED(KEEL_BAD_ARGUMENT, manage(COMMIT, 0, 0));
	OK(manage(VERIFY, 0, 0));
	REFUSED(KEEL_BAD_ARGUMENT, manage(APPEND, BUFFER, 1));
	/* The buffer still holds the whole update, and none of it has been given this time. */
	OK(manage(BEGIN_POLICY, fixture("second").size, 0));
	REFUSED(KEEL_POLICY_TRUNCATED, manage(VERIFY, 0, 0));
	REFUSED(KEEL_BAD_ARGUMENT, manage(COMMIT, 0, 0));
	OK(stage(KEEL_STEP_BEGIN_MODULE, fixture("second")));
	REFUSED(KEEL_BAD_ARGUMENT, manage(VERIFY, 0, 0));
	EXPECT_EQ(KEEL_RULE(manage(COMMIT, 0, 0).status), 9);
	expect_first_policy();
}

TEST(each_bad_module_is_refused_by_name)
{
	boot();
	OK(add_module("module"));
	expect_refusals("bad-modules", add_module);
	EXPECT_EQ(published->modules, 1);
}

TEST(a_module_comes_and_goes_and_outlasts_an_update)
{
	const struct keel_module_entry *entry = NULL;

	boot();
	entry = host_memory(BUFFER);
	OK(add_module("module"));

	uint32_t own = domain("a_b_c.own");

	EXPECT_EQ(file_access(own, object("data")), READ);
	OK(manage(REMOVE_MODULE, BUFFER, put_text("a.b_c")));
	EXPECT_EQ(file_access(own, object("data")), 0);
	REFUSED(KEEL_NO_SUCH_MODULE, manage(REMOVE_MODULE, BUFFER, put_text("a.b_c")));
	OK(add_module("module"));
	expect_first_policy();
	OK(load_policy("second"));
	EXPECT_EQ(file_access(own, object("data")), READ);

	uint64_t next = OK(manage(READ_MODULE, BUFFER, 0));

	EXPECT(!strcmp(entry->package, "a.b_c") && entry->types == 1 && entry->active);
	EXPECT_EQ(OK(manage(READ_MODULE, BUFFER, next)), 0);
	OK(load_policy("no-apps"));
	OK(manage(READ_MODULE, BUFFER, 0));
	EXPECT(!entry->active);
	EXPECT_EQ(file_access(own, object("data")), 0);
	REFUSED(KEEL_POLICY_TAKES_NO_MODULES, add_module("module"));
}

TEST(an_update_gives_no_modules_process_a_system_type_of_the_same_name)
{
	boot();
	OK(load_policy("apps"));
	OK(add_module("module"));

	uint64_t space = start_daemon();

	OK(call(KEEL_CALL_SET_DOMAIN, space, domain("a_b_c.own"), 0));
	OK(load_policy("namesake"));
	EXPECT_EQ(file_access(domain_of(space), object("secret")), 0);
	EXPECT_EQ(file_access(domain("a_b_c.own"), object("secret")), READ);
}

TEST(a_module_takes_over_nothing_from_a_system_type_that_an_update_drops)
{
	boot();
	OK(load_policy("namesake"));

	uint32_t former = domain("a_b_c.own");

	OK(load_policy("no-namesake"));
	OK(add_module("module"));
	EXPECT(!strcmp(text_of(former), "u:object_r:unlabeled:s0"));
	EXPECT_EQ(file_access(domain("a_b_c.own"), object("data")), READ);
}

TEST(a_module_gains_nothing_that_its_bound_lacks)
{
	boot();
	OK(add_module("greedy"));
	EXPECT_EQ(file_access(domain("greedy.own"), object("secret")), 0);
	EXPECT_EQ(file_access(domain("untrusted_app"), object("secret")), 0);
}

TEST(there_is_room_for_128_modules)
{
	boot();

	struct bytes image = fixture("module");
	char *package = memmem(image.at, image.size, "a.b_c", 5);

	for (unsigned int i = 0; i <= 128; i++) {
		(void)snprintf(package, 6, "p%04u", i);
		OK(stage(KEEL_STEP_BEGIN_MODULE, image));
		EXPECT_EQ(manage(COMMIT, 0, 0).status, i < 128 ? KEEL_OK : KEEL_TOO_MANY_MODULES);
	}
	EXPECT_EQ(published->modules, 128);
	free(image.at);
}
