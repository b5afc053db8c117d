// SPDX-License-Identifier: BSD-3-Clause
/* What the vault and levels ask of the policy, and their places in the dispatcher. */
#include <keel/code.h>
#include <keel/levels.h>
#include <keel/vault.h>

#include "ceiling.h"
#include "machine.h"
#include "selinux.h"
#include "space.h"

static uint32_t sid(const char *text)
{
	return (uint32_t)OK(find_sid(text, true));
}

static void boot_with_rights(void)
{
	boot();
	OK(load_policy("rights"));
}

/* An invalid SID reads as unlabeled, to which this policy gives each of these. */
TEST(only_a_valid_domain_with_the_permission_manages_or_has_a_ceiling)
{
	boot_with_rights();

	uint32_t invalid = sid("u:r:gone:s0");

	EXPECT(domain_may_manage(domain("daemon")));
	EXPECT(!domain_may_manage(domain("init")));
	EXPECT(!domain_may_manage(invalid));
	EXPECT_EQ(ceiling_of(domain("init"), object("data")), 2);
	EXPECT_EQ(ceiling_of(invalid, object("data")), 0);
	EXPECT_EQ(ceiling_of(domain("init"), invalid), 0);
	OK(load_policy("lenient-no-rights"));
	EXPECT(!domain_may_manage(domain("daemon")));
	EXPECT_EQ(ceiling_of(domain("init"), object("data")), 0);
}

TEST(with_no_policy_no_domain_has_any_standing)
{
	power_on("no-authority");
	lock();
	EXPECT(!domain_may_manage(KEEL_SID_KERNEL));
	EXPECT(!selinux_domain_is(monitor.spaces, "", 1));
}

TEST(an_app_is_a_set_of_categories_or_else_one_domain)
{
	boot();

	uint32_t one = sid("u:r:daemon:s0:c0"), same = sid("u:r:child:s0:c0");
	uint32_t other = sid("u:r:daemon:s0:c1"), invalid = sid("u:r:gone:s0:c0");

	EXPECT(domains_share_app(one, same) && domain_app(one) == domain_app(same));
	EXPECT(!domains_share_app(one, other) && domain_app(one) != domain_app(other));
	EXPECT(!domains_share_app(one, invalid) && !domains_share_app(invalid, one));
	EXPECT(!domains_share_app(one, UINT16_MAX));
	EXPECT(!domains_share_app(domain("init"), domain("daemon")));
	EXPECT(domain_app(domain("init")) != domain_app(domain("daemon")));
	EXPECT(domains_share_app(domain("init"), domain("init")));
}

TEST(a_party_ends_with_its_domain_or_its_space_and_not_with_a_refusal)
{
	boot();

	uint64_t init = start_init(), daemon = start_daemon();
	uint64_t party = OK(call(KEEL_CALL_VAULT, KEEL_VAULT_JOIN, 0, 0));
	const struct space *space = &monitor.spaces[daemon & SPACE_ASID];

	REFUSED(KEEL_FORBIDDEN_TRANSITION, call(KEEL_CALL_SET_DOMAIN, daemon, domain("init"), 0));
	EXPECT_EQ(space->party, party);
	OK(call(KEEL_CALL_SET_DOMAIN, daemon, domain("child"), 0));
	EXPECT(OK(call(KEEL_CALL_VAULT, KEEL_VAULT_JOIN, 0, 0)) != party);
	OK(call(KEEL_CALL_SWITCH_SPACE, init, 0, 0));
	OK(call(KEEL_CALL_DESTROY_SPACE, daemon, 0, 0));
	EXPECT_EQ(space->party, 0);
}

TEST(the_authoritys_domain_is_a_whole_valid_context)
{
	static const char text[] = "u:r:untrusted_app:s0";

	boot();
	OK(load_policy("apps"));

	uint64_t id = start_daemon(), kernels = new_space(false);
	const struct space *space = &monitor.spaces[id & SPACE_ASID];

	OK(call(KEEL_CALL_SET_DOMAIN, id, domain("untrusted_app"), 0));
	EXPECT(selinux_domain_is(space, text, sizeof(text)));
	EXPECT(selinux_domain_is(space, "u:r:untrusted_app:s0:c0", sizeof(text) - 1));
	EXPECT(!selinux_domain_is(space, "u:r:untrusted_app:s0:c0", sizeof(text)));
	EXPECT(!selinux_domain_is(space, "u:r:untrusted_app:s1", sizeof(text)));
	EXPECT(!selinux_domain_is(space, text, sizeof(text) - 2));
	OK(load_policy("no-apps"));
	EXPECT(!selinux_domain_is(space, text, sizeof(text)));

	/* An initial SID has no text, and is not the empty one. */
	OK(call(KEEL_CALL_SET_DOMAIN, kernels, KEEL_SID_KERNEL,
		KEEL_DOMAIN_EXEC | KEEL_DOMAIN_BY_KERNEL));
	EXPECT(!selinux_domain_is(&monitor.spaces[kernels & SPACE_ASID], "", 1));
}

TEST(each_service_gets_its_calls_and_no_other_call_exists)
{
	boot();
	REFUSED(KEEL_NOT_THE_HOLDER, call(KEEL_CALL_SEND, 0, 0, 0));
	REFUSED(KEEL_WRONG_STAGE, call(KEEL_CALL_SWITCH_LEVEL, 0, 0, 0));
	REFUSED(KEEL_WRONG_STAGE, call(KEEL_CALL_LEVELS, KEEL_LEVELS_SEAL, 0, 0));
	monitor.kernel.root = ROOTS;
	REFUSED(KEEL_NOT_A_SITE, call(KEEL_CALL_CODE, KEEL_CODE_FLIP_SITE, 0, 0));
	REFUSED(KEEL_NO_SUCH_CALL, call(KEEL_CALL_LIMIT - 1, 0, 0, 0));
}
