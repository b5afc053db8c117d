// SPDX-License-Identifier: BSD-3-Clause
/* What opens a lease, and what it then allows. */
#include <string.h>

#include "machine.h"

#define SPACE subjects[0].space
#define MS ((uint64_t)TICKS_PER_MS)

static void start(enum keel_authority_kind authority)
{
	boot_with(authority);
	for (unsigned int i = 0; i < PROCESSES; i++) {
		OK(begin(i, &good_layout));
		OK(step(i, SEAL, subjects[i].space, 0, 0));
	}
}

static struct reply rise(unsigned int cpu, uint64_t level)
{
	return enter(cpu, level, KEEL_ENTER_LEASED, 0);
}

TEST(a_ticket_opens_one_lease_and_the_monitor_ends_it)
{
	start(KEEL_AUTHORITY_KEY);
	host.now = 5;
	REFUSED(KEEL_NO_LEASE, rise(0, CLERK));

	struct keel_ticket ticket = ticket_for(0, SPACE, CLERK, 10);

	OK(redeem(0, SPACE, &ticket));
	REFUSED(KEEL_TICKET_STALE, redeem(0, SPACE, &ticket));
	EXPECT_EQ(last_refusal()->status, KEEL_TICKET_STALE);
	host.now += 10 * MS - 1;
	OK(rise(0, CLERK));
	OK(rise(2, CLERK));
	REFUSED(KEEL_NO_LEASE, rise(0, AUDITOR));
	REFUSED(KEEL_NO_LEASE, rise(1, CLERK));
	host.now++;
	REFUSED(KEEL_NO_LEASE, rise(0, CLERK));

	const struct keel_lease *lease = &published->leases[0];

	EXPECT(strcmp(lease->realm, "store") == 0 && lease->space == SPACE &&
	       lease->level == CLERK);
	EXPECT(lease->sequence == 1 && lease->opened == 5 && lease->raises == 2);
	EXPECT(published->raises == 2 && published->raises_refused == 4);
}

TEST(no_byte_of_a_ticket_can_change)
{
	start(KEEL_AUTHORITY_KEY);

	struct keel_ticket good = ticket_for(0, SPACE, OWNER, 10);

	for (size_t i = 0; i < sizeof(good); i += i < sizeof(good.body) ? 1 : 31) {
		struct keel_ticket bad = good;

		((uint8_t *)&bad)[i] ^= 1;
		EXPECT_EQ(KEEL_RULE(redeem(0, SPACE, &bad).status), 11);
	}
	OK(redeem(0, SPACE, &good));
}

TEST(a_signed_ticket_for_anything_else_is_refused)
{
	static const size_t fields[] = {
		offsetof(struct keel_ticket_body, boot_nonce),
		offsetof(struct keel_ticket_body, challenge),
		offsetof(struct keel_ticket_body, space) + 2, /* the generation */
		offsetof(struct keel_ticket_body, level),
		offsetof(struct keel_ticket_body, realm),
	};

	start(KEEL_AUTHORITY_KEY);

	struct keel_ticket good = ticket_for(0, SPACE, OWNER, 10);
	struct keel_ticket bad;

	(void)ticket_for(0, SPACE, AUDITOR, 10);
	for (size_t i = 0; i < COUNT_OF(fields); i++) {
		bad = good;
		((uint8_t *)&bad)[fields[i]] ^= 1;
		sign(&bad, RIGHT_KEY);
		REFUSED(KEEL_TICKET_STALE, redeem(0, SPACE, &bad));
	}
	bad = good;
	sign(&bad, RIGHT_KEY + 1);
	REFUSED(KEEL_TICKET_FORGED, redeem(0, SPACE, &bad));
	bad.body.lease_ms = KEEL_LEASE_MAX_MS + 1;
	sign(&bad, RIGHT_KEY);
	REFUSED(KEEL_TICKET_FORGED, redeem(0, SPACE, &bad));
	bad.body.magic[7] = '2';
	REFUSED(KEEL_TICKET_BAD_VERSION, redeem(0, SPACE, &bad));
	REFUSED(KEEL_TICKET_STALE, redeem(1, subjects[1].space, &good));
	authority_space = SPACE;
	REFUSED(KEEL_NOT_THE_AUTHORITY, step(0, APPROVE, SPACE, DATA, 0));
	host.now += KEEL_CHALLENGE_MS * MS;
	REFUSED(KEEL_TICKET_STALE, redeem(0, SPACE, &good));
}

TEST(only_the_manifests_domain_approves)
{
	struct keel_ticket ticket = {0};

	start(KEEL_AUTHORITY_DOMAIN);
	authority_space = subjects[1].space;
	OK(step(0, CHALLENGE, SPACE, DATA, OWNER));
	memcpy(&ticket.body, host_memory(DATA), sizeof(ticket.body));
	REFUSED(KEEL_TICKET_FORGED, redeem(0, SPACE, &ticket));
	ticket.body.lease_ms = 10;
	sign(&ticket, RIGHT_KEY);
	REFUSED(KEEL_TICKET_FORGED, redeem(0, SPACE, &ticket));
	REFUSED(KEEL_NOT_THE_AUTHORITY, step(0, APPROVE, SPACE, DATA, 0));
	OK(step(1, APPROVE, SPACE, DATA, 0));
	ticket.body.lease_ms++;
	REFUSED(KEEL_TICKET_FORGED, redeem(0, SPACE, &ticket));
	ticket.body.lease_ms--;
	OK(redeem(0, SPACE, &ticket));
	OK(rise(0, AUDITOR));

	/* An approval does not outlive its challenge. */
	OK(step(0, CHALLENGE, SPACE, DATA, OWNER));
	memcpy(&ticket.body, host_memory(DATA), sizeof(ticket.body));
	ticket.body.lease_ms = 10;
	REFUSED(KEEL_TICKET_FORGED, redeem(0, SPACE, &ticket));
}

TEST(with_no_authority_nothing_rises)
{
	start(KEEL_AUTHORITY_NONE);
	REFUSED(KEEL_NO_AUTHORITY, step(0, CHALLENGE, SPACE, DATA, OWNER));
	REFUSED(KEEL_NO_SUCH_CALL, step(0, START, 0, DATA, 1));
	REFUSED(KEEL_NO_LEASE, rise(0, OWNER));
	REFUSED(KEEL_NOT_CLAIMED, enter(0, OWNER, KEEL_ENTER_CLAIMED, 0));
	REFUSED(KEEL_NOT_CLAIMED, enter(0, OWNER, KEEL_ENTER_BELOW, 0));
}
