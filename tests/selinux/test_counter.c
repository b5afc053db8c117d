// SPDX-License-Identifier: BSD-3-Clause
/* R9's rollback counter. The update "second" has serial 6. */
#include <string.h>

#include <keel/counter.h>

#include "machine.h"
#include "selinux.h"

static const uint8_t nonce[KEEL_NONCE_SIZE + 1] = "this boot's once";

static void verify_second(void)
{
	boot();
	selinux_use_counter((const void *)fixture("counter-key").at, nonce);
	OK(stage(KEEL_STEP_BEGIN_POLICY, fixture("second")));
	OK(manage(VERIFY, 0, 0));
}

static struct reply take(const char *name)
{
	put(fixture(name).at, sizeof(struct keel_receipt));
	return manage(TAKE_RECEIPT, BUFFER, 0);
}

TEST(an_update_waits_for_a_receipt_at_its_own_serial)
{
	verify_second();
	REFUSED(KEEL_POLICY_NOT_COUNTED, manage(COMMIT, 0, 0));
	REFUSED(KEEL_POLICY_ROLLED_BACK, take("receipt-7"));
	REFUSED(KEEL_POLICY_NOT_COUNTED, take("receipt-5"));
	REFUSED(KEEL_POLICY_NOT_COUNTED, take("receipt-lowered"));
	REFUSED(KEEL_POLICY_NOT_COUNTED, take("receipt-of-another-boot"));
	REFUSED(KEEL_POLICY_NOT_COUNTED, take("receipt-of-another-counter"));
	REFUSED(KEEL_POLICY_NOT_COUNTED, take("receipt-by-another-key"));
	REFUSED(KEEL_BAD_ARGUMENT, manage(TAKE_RECEIPT, PUBLISHED, 0));
	REFUSED(KEEL_POLICY_NOT_COUNTED, manage(COMMIT, 0, 0));
	OK(take("receipt-6"));
	OK(manage(COMMIT, 0, 0));
	EXPECT_EQ(published->serial, 6);
}

TEST(a_receipt_serves_only_an_update_that_is_verified)
{
	verify_second();
	OK(take("receipt-6"));
	REFUSED(KEEL_POLICY_NOT_COUNTED, load_policy("no-apps"));
	OK(stage(KEEL_STEP_BEGIN_POLICY, fixture("other-key")));
	REFUSED(KEEL_BAD_ARGUMENT, take("receipt-6"));
	REFUSED(KEEL_BAD_ARGUMENT, manage(COMMIT, 0, 0));
}

TEST(a_draft_has_what_the_counter_needs)
{
	const struct keel_receipt *draft = NULL;
	struct bytes update = fixture("second");

	verify_second();
	draft = host_memory(BUFFER);
	REFUSED(KEEL_BAD_ARGUMENT, manage(DRAFT_RECEIPT, PUBLISHED, 0));
	EXPECT_EQ(OK(manage(DRAFT_RECEIPT, BUFFER, 0)), 1);
	EXPECT(!memcmp(draft, fixture("receipt-6").at, offsetof(struct keel_count, serial)));
	EXPECT(!memcmp(draft->signature, update.at + update.size - 64, 64));
}

TEST(with_no_counter_an_update_needs_no_receipt)
{
	boot();
	OK(stage(KEEL_STEP_BEGIN_POLICY, fixture("second")));
	OK(manage(VERIFY, 0, 0));
	EXPECT_EQ(OK(manage(DRAFT_RECEIPT, BUFFER, 0)), 0);
	OK(manage(COMMIT, 0, 0));
}
