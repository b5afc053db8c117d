// SPDX-License-Identifier: BSD-3-Clause
/* Steps that no honest kernel takes, and the flushes that the honest ones need. */
#include <string.h>

#include "machine.h"
#include "realm.h"

#define SPACE subjects[0].space
#define NO_SPACE (SPACE + SPACE_GENERATION)
#define FRAME page(SEALABLE, USER_RW)

#define REFUSES_LAYOUT(change)                               \
	do {                                                 \
		struct keel_layout layout = good_layout;     \
		change;                                      \
		REFUSED(KEEL_BAD_LAYOUT, begin(0, &layout)); \
	} while (0)

static void start(void)
{
	boot_with(KEEL_AUTHORITY_DOMAIN);
	OK(begin(0, &good_layout));
}

static void seal_and_lease(void)
{
	struct keel_ticket ticket = ticket_for(0, SPACE, OWNER, 1000);

	OK(step(0, SEAL, SPACE, 0, 0));
	OK(redeem(0, SPACE, &ticket));
}

static uint64_t flushes(void)
{
	return OK(on(0, KEEL_CALL_READ_COUNTER, KEEL_COUNTER_TLB_INVALIDATIONS, 0, 0));
}

TEST(there_is_no_challenge_without_a_nonce_and_a_clock)
{
	start();
	published_levels->ticks_per_ms = 0;
	monitor.phase = PHASE_SEALED;
	REFUSED(KEEL_BAD_ARGUMENT, step(0, START, 0, DATA, 0));
	REFUSED(KEEL_BAD_ARGUMENT, step(0, START, 0, DATA, BIT(32) + 1));
	REFUSED(KEEL_BAD_ARGUMENT, step(0, START, 0, OWN, 1));
	monitor.phase = PHASE_LOCKED;
	REFUSED(KEEL_NO_AUTHORITY, step(0, CHALLENGE, SPACE, DATA, OWNER));
}

TEST(a_name_is_plain_and_a_layout_is_within_its_bounds)
{
	boot_with(KEEL_AUTHORITY_DOMAIN);
	for (const char *byte = "`{@[/:"; *byte; byte++)
		REFUSES_LAYOUT(layout.realm[1] = *byte);
	REFUSES_LAYOUT(memset(layout.realm, 0, sizeof(layout.realm)));
	REFUSES_LAYOUT((memset(layout.sees, 0, sizeof(layout.sees)), layout.zone_count = 0));
	REFUSES_LAYOUT(layout.zones[0].end = layout.zones[0].first);
	REFUSES_LAYOUT(layout.zones[0].level = KEEL_LEVELS); /* where zone_count lies */

	struct keel_layout full = good_layout;

	for (uint32_t i = 0; i < KEEL_ZONES_MAX; i++)
		full.zones[i] = (struct keel_zone){i, i + 1, CLERK};
	full.zone_count = KEEL_ZONES_MAX + 1;
	REFUSED(KEEL_BAD_LAYOUT, begin(0, &full));
	full.zone_count--;
	OK(begin(0, &full));
}

TEST(a_realm_begins_in_a_live_space_with_a_whole_frame)
{
	boot_with(KEEL_AUTHORITY_DOMAIN);

	phys_t layout = buffer_with(0, &good_layout, sizeof(good_layout));
	phys_t record = subjects[0].record;

	REFUSED(KEEL_NO_SUCH_SPACE, step(0, BEGIN, NO_SPACE, record, layout));
	REFUSED(KEEL_FRAME_IN_USE, step(0, BEGIN, SPACE, record + 8, layout));
	REFUSED(KEEL_BAD_ARGUMENT, step(0, BEGIN, SPACE, record, OWN));
	OK(on(1, KEEL_CALL_SWITCH_SPACE, KEEL_SPACE_EMPTY, 0, 0));
	REFUSED(KEEL_WRONG_STAGE, step(1, BEGIN, KEEL_SPACE_EMPTY, record, layout));
	OK(begin(0, &good_layout));
	REFUSED(KEEL_WRONG_STAGE, step(0, INHERIT, subjects[1].space, subjects[1].record, 0));
	REFUSED(KEEL_NO_SUCH_CALL, step(0, DISMANTLE + 1, SPACE, 0, 0));
}

TEST(a_realms_frame_needs_a_flush_just_if_it_was_a_table)
{
	boot_with(KEEL_AUTHORITY_DOMAIN);
	subjects[1].record = take_frame(KEEL_TABLE_USER(2));
	OK(on(0, KEEL_CALL_RETYPE_TABLE, subjects[1].record, KEEL_TABLE_NONE, 0));

	uint64_t before = host.tlb_flushes;

	OK(begin(0, &good_layout));
	EXPECT_EQ(host.tlb_flushes, before);
	OK(begin(1, &good_layout));
	EXPECT_EQ(host.tlb_flushes, before + 1);
}

TEST(a_zone_that_starts_under_an_earlier_table_is_checked_under_the_next)
{
	boot_with(KEEL_AUTHORITY_DOMAIN);
	OK(on(0, KEEL_CALL_SET_ENTRY, subjects[0].upper[4], block(ORDINARY, USER_RW), 0));
	REFUSED(KEEL_ZONE_IN_USE, begin(0, &good_layout));
}

TEST(a_zone_grows_by_a_table_of_the_level_that_it_lacks)
{
	start();

	phys_t table = take_frame(KEEL_TABLE_USER(2)), pages = take_frame(KEEL_TABLE_USER(3));

	REFUSED(KEEL_NOT_A_TABLE, step(0, GROW_ZONE, SPACE, table + 8, CLERK_ZONE));
	REFUSED(KEEL_NOT_A_TABLE, step(0, GROW_ZONE, SPACE, pages, CLERK_ZONE));
	REFUSED(KEEL_BAD_ARGUMENT, step(0, GROW_ZONE, SPACE, table, CLERK_ZONE - BLOCK));
	REFUSED(KEEL_BAD_ARGUMENT, step(0, GROW_ZONE, SPACE, table, CLERK_ZONE + BIT(53)));
	OK(seal_page(0, SPACE, CLERK_ZONE, FRAME));
	REFUSED(KEEL_BAD_ARGUMENT, step(0, GROW_ZONE, SPACE, pages, CLERK_ZONE));
}

TEST(a_view_grows_until_it_is_whole)
{
	start();

	struct reply reply = step(0, GROW_VIEW, SPACE, 0, CLERK);
	unsigned int tables = 0;

	for (; reply.status == KEEL_NEEDS_TABLE; tables++)
		reply = step(0, GROW_VIEW, SPACE, take_frame(KEEL_TABLE_USER(reply.value)), CLERK);
	EXPECT(reply.status == KEEL_OK && tables == COUNT_OF(subjects[0].upper));
	OK(step(0, GROW_VIEW, SPACE, 0, CLERK));
	REFUSED(KEEL_WRONG_STAGE, step(0, GROW_VIEW, SPACE, take_frame(KEEL_TABLE_USER(0)), CLERK));
}

TEST(only_a_level_of_the_order_above_0_has_a_view_or_a_challenge)
{
	static const uint64_t bad[] = {0, LEVELS_USED, KEEL_LEVELS, BIT(32) + CLERK};

	start();
	for (size_t i = 0; i < COUNT_OF(bad); i++) {
		REFUSED(KEEL_BAD_ARGUMENT, step(0, GROW_VIEW, SPACE, 0, bad[i]));
		REFUSED(KEEL_BAD_ARGUMENT, step(0, CHALLENGE, SPACE, DATA, bad[i]));
	}
}

TEST(a_page_is_sealed_cached_and_returned_before_its_tables)
{
	start();
	REFUSED(KEEL_NO_SUCH_SPACE, seal_page(0, NO_SPACE, CLERK_ZONE, FRAME));
	REFUSED(KEEL_UNKNOWN_BITS, seal_page(0, SPACE, CLERK_ZONE, FRAME | UNCACHED));
	OK(seal_page(0, SPACE, CLERK_ZONE, FRAME));
	OK(step(0, CLOSE, SPACE, 0, 0));
	REFUSED(KEEL_WRONG_STAGE, seal_page(0, SPACE, CLERK_ZONE + PAGES(1), FRAME + PAGES(1)));
	REFUSED(KEEL_TABLE_IN_USE, step(0, DISMANTLE, SPACE, 0, 0));

	uint64_t before = flushes();

	EXPECT_EQ(PAGES(OK(step(0, DROP_PAGE, SPACE, CLERK_ZONE, 0))), SEALABLE);
	EXPECT_EQ(flushes(), before); /* by L4 */
}

TEST(an_empty_realm_still_keeps_level_0_out_of_its_zones)
{
	start();
	REFUSED(KEEL_ABOVE_LEVEL, step(0, DROP_PAGE, SPACE, CLERK_ZONE, 0));
}

TEST(a_challenge_that_is_not_delivered_replaces_none)
{
	start();

	struct keel_ticket ticket = ticket_for(0, SPACE, OWNER, 10);

	REFUSED(KEEL_BAD_ARGUMENT, step(0, CHALLENGE, SPACE, OWN, OWNER));
	REFUSED(KEEL_BAD_ARGUMENT, step(0, APPROVE, SPACE, OWN, 0));
	REFUSED(KEEL_BAD_ARGUMENT, step(0, REDEEM, SPACE, OWN, 0));
	OK(redeem(0, SPACE, &ticket));
}

TEST(a_refused_approval_approves_nothing_and_a_used_challenge_has_no_successor)
{
	start();

	struct keel_ticket ticket = ticket_for(0, SPACE, OWNER, 10), longer = ticket;

	longer.body.lease_ms++;
	longer.body.challenge++;
	REFUSED(KEEL_TICKET_STALE,
		step(0, APPROVE, SPACE, buffer_with(0, &longer, sizeof(longer)), 0));
	OK(redeem(0, SPACE, &ticket));
	ticket.body.challenge = 0;
	REFUSED(KEEL_TICKET_STALE, redeem(0, SPACE, &ticket));
}

TEST(a_claim_is_made_in_a_known_way_and_its_count_never_wraps)
{
	start();
	seal_and_lease();
	REFUSED(KEEL_BAD_ARGUMENT, enter(0, OWNER, KEEL_ENTER_LEASED + 1, 0));
	OK(enter(0, OWNER, KEEL_ENTER_LEASED, 0));

	uint64_t before = flushes();

	OK(enter(0, OWNER, KEEL_ENTER_CLAIMED, 0));
	EXPECT_EQ(flushes(), before);
	realm_of(host.cpus[0].core.space)->claims[OWNER] = UINT32_MAX;
	REFUSED(KEEL_BAD_ARGUMENT, enter(0, OWNER, KEEL_ENTER_BELOW, 0));
}

TEST(wanting_a_lease_is_not_logged_as_a_refusal)
{
	start();
	OK(step(0, SEAL, SPACE, 0, 0));
	REFUSED(KEEL_NO_LEASE, enter(0, OWNER, KEEL_ENTER_LEASED, 0));
	EXPECT_EQ(shared_log()->refusals, 0);
}
