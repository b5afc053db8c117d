// SPDX-License-Identifier: BSD-3-Clause
/* R8 */
#include "machine.h"

static struct reply exec(uint64_t space, uint64_t sid, const char *program)
{
	return call(KEEL_CALL_SET_DOMAIN, space, sid, KEEL_DOMAIN_EXEC | object(program));
}

static struct reply setcon(uint64_t space, uint64_t sid)
{
	return call(KEEL_CALL_SET_DOMAIN, space, sid, 0);
}

TEST(exec_needs_the_transition_and_the_entry_point)
{
	boot();
	start_init();

	uint64_t space = new_space(false);

	EXPECT_EQ(domain_of(space), 0);
	REFUSED(KEEL_FORBIDDEN_TRANSITION, exec(space, domain("daemon"), "data"));
	REFUSED(KEEL_FORBIDDEN_TRANSITION, exec(space, domain("loose"), "daemon_exec"));
	REFUSED(KEEL_FORBIDDEN_TRANSITION, exec(space, BIT(16) | domain("daemon"), "daemon_exec"));
	REFUSED(KEEL_FORBIDDEN_TRANSITION, exec(space, published->sids + 1, "daemon_exec"));
	REFUSED(KEEL_FORBIDDEN_TRANSITION,
		call(KEEL_CALL_SET_DOMAIN, space, domain("daemon"),
		     KEEL_DOMAIN_EXEC | KEEL_DOMAIN_BY_KERNEL | object("daemon_exec")));
	OK(exec(space, domain("daemon"), "daemon_exec"));
	EXPECT_EQ(domain_of(space), domain("daemon"));
}

TEST(exec_labels_a_space_once)
{
	boot();

	uint64_t init = start_init();
	uint64_t space = new_space(false);

	OK(exec(space, domain("init"), "data"));
	REFUSED(KEEL_WRONG_SPACE, exec(space, domain("daemon"), "daemon_exec"));
	REFUSED(KEEL_WRONG_SPACE, exec(init, domain("daemon"), "daemon_exec"));
	REFUSED(KEEL_WRONG_SPACE, exec(new_space(true), domain("daemon"), "daemon_exec"));
	REFUSED(KEEL_WRONG_SPACE, exec(KEEL_SPACE_EMPTY, domain("daemon"), "daemon_exec"));
}

TEST(setcon_needs_both_permissions_and_the_running_space)
{
	boot();

	uint64_t init = start_init();

	REFUSED(KEEL_FORBIDDEN_TRANSITION, setcon(init, domain("child")));

	uint64_t daemon = start_daemon();

	REFUSED(KEEL_FORBIDDEN_TRANSITION, setcon(daemon, domain("init")));
	REFUSED(KEEL_WRONG_SPACE, setcon(init, domain("child")));
	REFUSED(KEEL_WRONG_SPACE,
		call(KEEL_CALL_SET_DOMAIN, daemon, KEEL_SID_KERNEL, KEEL_DOMAIN_BY_KERNEL));
	OK(setcon(daemon, domain("child")));
	EXPECT_EQ(domain_of(daemon), domain("child"));

	const struct keel_transition *last = &published->transitions[3];

	EXPECT_EQ(published->transition_count, 4);
	EXPECT(last->sequence == 4 && last->space == daemon && last->how == 0);
	EXPECT(last->from == domain("daemon") && last->to == domain("child"));
}

TEST(a_space_with_no_domain_gets_none_by_running)
{
	boot();

	uint64_t space = new_space(false);

	OK(call(KEEL_CALL_SWITCH_SPACE, space, 0, 0));
	REFUSED(KEEL_FORBIDDEN_TRANSITION, setcon(space, domain("init")));
	REFUSED(KEEL_FORBIDDEN_TRANSITION, exec(space, domain("init"), "init_exec"));
}

TEST(a_fork_has_its_parents_domain_and_a_dead_space_none)
{
	boot();
	start_daemon();

	uint64_t child = new_space(true);

	EXPECT_EQ(domain_of(child), domain("daemon"));
	OK(call(KEEL_CALL_DESTROY_SPACE, child, 0, 0));
	EXPECT_EQ(domain_of(child), 0);

	uint64_t heir = new_space(false);

	EXPECT_EQ((uint16_t)heir, (uint16_t)child);
	REFUSED(KEEL_NO_SUCH_SPACE, exec(child, domain("daemon"), "data"));
	OK(exec(heir, domain("daemon"), "data"));
	OK(call(KEEL_CALL_DESTROY_SPACE, heir, 0, 0)); /* no hold is left */
}
