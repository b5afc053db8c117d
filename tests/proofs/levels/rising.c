// SPDX-License-Identifier: BSD-3-Clause
/* The calls that decide whether a level may be entered. None touches a table. */
#include "invariant.h"

void prove_switch(void)
{
	start_realm(false);

	uint32_t before = caller.level;
	uint64_t level = ANY(uint64_t), dropped = ANY(uint64_t) << 16 | any_in(0, ALL_LEVELS + 1);
	bool is_earned = time_now < was.lease_ends[watched_level];

	for (uint32_t high = 1; high < KEEL_LEVELS; high++)
		is_earned |= was.claims[high] &&
			     (high == watched_level || sees(&was, high, watched_level));
	if (before && !level && ANY_BOOL())
		services_leave_level(&caller);
	else if (levels_switch(&caller, level, ANY(uint64_t), dropped).status != KEEL_OK)
		level = before;
	prove_realm();
	prove_same_leases();
	prove_same_tables();
	PROVE(caller.level == level, "the CPU is where it asked to be, or stays");
	PROVE(IMPLIES(realm.claims[watched_level] > was.claims[watched_level] ||
			      (level && level != before && level == watched_level),
		      is_earned),
	      "R11: a level is entered or claimed only under a claim or a lease that has not "
	      "ended");
	REACHABLE(level && !was.claims[1] && !was.claims[2] && !before,
		  "a level rises under a lease");
}

static bool answers_challenge(const struct keel_ticket_body *body)
{
	uint32_t at = any_in(0, KEEL_NONCE_SIZE);

	return body->level < KEEL_LEVELS && body->challenge &&
	       body->challenge == was.challenges[body->level].number &&
	       time_now < was.challenges[body->level].deadline &&
	       body->space == space_id(subject) &&
	       body->boot_nonce[at] == published.boot_nonce[at] &&
	       body->realm[at] == realm.layout.realm[at] && body->lease_ms &&
	       body->lease_ms <= KEEL_LEASE_MAX_MS;
}

static void prove_lease_step(void)
{
	prove_realm();
	prove_same_claims();
	prove_same_tables();
}

void prove_redeem(void)
{
	start_realm(true);
	hashed.position = any_in(0, sizeof(sent_ticket.body));

	const struct keel_ticket_body *body = &sent_ticket.body;
	bool redeemed = CALL(REDEEM).status == KEEL_OK;
	struct challenge is = realm.challenges[watched_level], old = was.challenges[watched_level];
	uint64_t end = realm.lease_ends[watched_level];
	uint64_t length = published.ticks_per_ms ? (uint64_t)body->lease_ms * TICKS_PER_MS : 0;

	prove_lease_step();
	PROVE(end == was.lease_ends[watched_level] ||
		      (redeemed && sees(&realm, body->level, watched_level) &&
		       end == time_now + length),
	      "R11: a lease is for the ticket's level and those below, and as long as it says");
	PROVE(is.approved_ms == old.approved_ms && is.deadline == old.deadline &&
		      (is.number == old.number || (redeemed && !is.number)),
	      "a challenge only closes");
	ASSUME(redeemed);

	bool is_signed_body = published.authority.kind == KEEL_AUTHORITY_KEY &&
			      (const void *)signer == published.authority.key &&
			      hashed.length == sizeof(*body) &&
			      hashed.byte == ((const uint8_t *)body)[hashed.position];

	PROVE(answers_challenge(body) && !realm.challenges[body->level].number,
	      "R11: a ticket is fresh, and works once");
	PROVE(is_signed_body || was.challenges[body->level].approved_ms == body->lease_ms,
	      "R11: the authority signed or approved it");
	REACHABLE(is_signed_body && end > was.lease_ends[watched_level],
		  "a signed ticket opens a lease");
}

void prove_challenges(void)
{
	start_realm(true);

	uint64_t made = published.challenges;
	bool approves = ANY_BOOL();

	if (approves)
		CALL(APPROVE);
	else if (ANY_BOOL())
		CALL(CHALLENGE);
	else
		CALL(END_LEASES);

	struct challenge is = realm.challenges[watched_level], old = was.challenges[watched_level];
	bool is_new = is.number > made;

	prove_lease_step();
	PROVE(realm.lease_ends[watched_level] <= was.lease_ends[watched_level],
	      "R11: no lease opens");
	PROVE(published.challenges >= made &&
		      (is_new ? !is.approved_ms
			      : !is.number ||
					(is.number == old.number && is.deadline == old.deadline)),
	      "R11: a challenge is new and not approved, or as it was, or closed");
	PROVE(IMPLIES(!is_new && is.approved_ms != old.approved_ms,
		      approves && caller_is_authority && answers_challenge(&sent_ticket.body) &&
			      sent_ticket.body.level == watched_level),
	      "R11: only the authority's domain approves, and only an open challenge");
	REACHABLE(is_new, "a challenge is made");
	REACHABLE(is.approved_ms && !old.approved_ms, "a challenge is approved");
}

/* BEGIN and INHERIT where there is a realm already, START, and a step that does not exist. */
void prove_other_steps(void)
{
	start_realm(false);
	monitor.phase = ANY(enum phase);

	uint32_t at = any_in(0, KEEL_NONCE_SIZE);
	uint8_t nonce = published.boot_nonce[at];
	uint32_t ticks = published.ticks_per_ms;
	bool started = CALL(START).status == KEEL_OK;

	PROVE(CALL(BEGIN).status && CALL(INHERIT).status &&
		      levels_call(&caller, STEP(DISMANTLE) + 1, ANY(uint64_t), ANY(uint64_t))
			      .status,
	      "they are refused");
	PROVE(IMPLIES(monitor.phase == PHASE_LOCKED,
		      nonce == published.boot_nonce[at] && ticks == published.ticks_per_ms),
	      "R11: the lock fixes the nonce and the clock's rate");
	prove_lease_step();
	prove_same_leases();
	REACHABLE(started, "levels start");
}

struct reply no_creation(struct cpu *cpu, struct space *space, bool forked, phys_t frame,
			 uint64_t source)
{
	PROVE(false, "this step makes no realm");
	return reply_ok(0);
}

void prove_no_realm(void)
{
	start_machine();

	uint64_t step = ANY(uint64_t);

	ASSUME((uint32_t)step > KEEL_LEVELS_INHERIT);
	PROVE(levels_call(&caller, step, ANY(uint64_t), ANY(uint64_t)).status &&
		      levels_switch(&caller, ANY(uint64_t), ANY(uint64_t), ANY(uint64_t)).status &&
		      levels_seal_page(&caller, ANY(uint64_t), ANY(uint64_t), ANY(uint64_t))
			      .status &&
		      !caller.level,
	      "a space without a realm is refused");
	REACHABLE(step >> 32 == space_id(subject), "the space exists");
}
