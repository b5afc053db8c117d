// SPDX-License-Identifier: BSD-3-Clause
/* From a challenge, through the authority's ticket, to a lease and the raises under it. */
#include <bearssl_hash.h>

#include "copy.h"
#include "realm.h"
#include "selinux.h"

_Static_assert(sizeof(struct keel_levels) <= KEEL_SHARED_SIZE - KEEL_SHARED_LEVELS, "one page");

struct keel_levels *published_levels;
static uint32_t published_lock;

void levels_init(const struct keel_authority *authority)
{
	published_levels = arch_memory(monitor.kernel.shared.start + KEEL_SHARED_LEVELS);
	published_levels->authority = *authority;
}

const uint8_t *levels_boot_nonce(void)
{
	return published_levels->boot_nonce;
}

/* The kernel is trusted until the lock, and has the machine's sources of entropy. */
struct reply leases_start(phys_t nonce, uint64_t ticks_per_ms)
{
	if (monitor.phase == PHASE_LOCKED)
		return reply_with(KEEL_NO_SUCH_CALL);
	if (!ticks_per_ms || ticks_per_ms > UINT32_MAX ||
	    !copy_from_kernel(published_levels->boot_nonce, nonce, KEEL_NONCE_SIZE))
		return reply_with(KEEL_BAD_ARGUMENT);
	published_levels->ticks_per_ms = (uint32_t)ticks_per_ms;
	return reply_ok(0);
}

static uint64_t ticks_in(uint32_t milliseconds)
{
	return (uint64_t)milliseconds * published_levels->ticks_per_ms;
}

static struct keel_ticket_body body_for(const struct space *space, uint32_t level,
					uint64_t challenge, uint32_t lease_ms)
{
	struct keel_ticket_body body = {
		.magic = KEEL_TICKET_MAGIC,
		.challenge = challenge,
		.space = space_id(space),
		.level = level,
		.lease_ms = lease_ms,
	};

	__builtin_memcpy(body.boot_nonce, published_levels->boot_nonce, sizeof(body.boot_nonce));
	__builtin_memcpy(body.realm, realm_of(space)->layout.realm, sizeof(body.realm));
	return body;
}

struct reply leases_challenge(const struct space *space, phys_t buffer, uint64_t level)
{
	struct realm *realm = realm_of(space);

	if (published_levels->authority.kind == KEEL_AUTHORITY_NONE ||
	    !published_levels->ticks_per_ms)
		return reply_with(KEEL_NO_AUTHORITY);
	if (!is_upper_level(realm, level))
		return reply_with(KEEL_BAD_ARGUMENT);
	spin_lock(&published_lock);

	struct keel_ticket_body body =
		body_for(space, (uint32_t)level, published_levels->challenges + 1, 0);
	bool written = copy_to_kernel(buffer, &body, sizeof(body));

	if (written) {
		STORE(&published_levels->challenges, body.challenge);
		realm->challenges[level] = (struct challenge){
			body.challenge, arch_now() + ticks_in(KEEL_CHALLENGE_MS), 0};
	}
	spin_unlock(&published_lock);
	return reply_with(written ? KEEL_OK : KEEL_BAD_ARGUMENT);
}

/* It must answer an open challenge of this realm's, to the byte. */
static enum keel_status check_body(const struct space *space, const struct keel_ticket_body *body)
{
	if (!realm_of(space))
		return KEEL_WRONG_STAGE;
	if (__builtin_memcmp(body->magic, KEEL_TICKET_MAGIC, sizeof(body->magic)) != 0)
		return KEEL_TICKET_BAD_VERSION;
	if (body->level >= KEEL_LEVELS || body->lease_ms - 1 >= KEEL_LEASE_MAX_MS)
		return KEEL_TICKET_FORGED;

	const struct challenge *open = &realm_of(space)->challenges[body->level];
	struct keel_ticket_body fresh = body_for(space, body->level, open->number, body->lease_ms);

	if (!open->number || arch_now() >= open->deadline ||
	    __builtin_memcmp(body, &fresh, sizeof(fresh)) != 0)
		return KEEL_TICKET_STALE;
	return KEEL_OK;
}

struct reply leases_approve(const struct cpu *cpu, const struct space *space, phys_t buffer)
{
	const struct keel_authority *authority = &published_levels->authority;
	struct keel_ticket_body body;

	if (authority->kind != KEEL_AUTHORITY_DOMAIN ||
	    !selinux_domain_is(cpu->space, authority->domain, sizeof(authority->domain)))
		return reply_with(KEEL_NOT_THE_AUTHORITY);
	if (!copy_from_kernel(&body, buffer, sizeof(body)))
		return reply_with(KEEL_BAD_ARGUMENT);

	enum keel_status status = check_body(space, &body);

	if (status == KEEL_OK)
		realm_of(space)->challenges[body.level].approved_ms = body.lease_ms;
	return reply_with(status);
}

static NOINLINE bool is_signed(const struct keel_ticket *ticket)
{
	br_sha256_context hash;
	struct digest digest;

	br_sha256_init(&hash);
	br_sha256_update(&hash, &ticket->body, sizeof(ticket->body));
	br_sha256_out(&hash, &digest);
	return signature_is_valid((const struct public_key *)published_levels->authority.key,
				  &digest, (const struct signature *)ticket->signature);
}

static uint32_t log_lease(const struct keel_ticket_body *body, uint64_t now)
{
	spin_lock(&published_lock);

	uint32_t number = published_levels->lease_count + 1;
	struct keel_lease *record = &published_levels->leases[(number - 1) % KEEL_LEASES_KEPT];

	STORE(&record->sequence, 0);
	__atomic_thread_fence(__ATOMIC_RELEASE);
	*record = (struct keel_lease){.space = body->space,
				      .level = body->level,
				      .lease_ms = body->lease_ms,
				      .opened = now};
	__builtin_memcpy(record->realm, body->realm, sizeof(record->realm));
	STORE_RELEASE(&record->sequence, number);
	STORE_RELEASE(&published_levels->lease_count, number);
	spin_unlock(&published_lock);
	return number;
}

static enum keel_status open_lease(const struct space *space, const struct keel_ticket_body *body,
				   bool has_signature)
{
	struct realm *realm = realm_of(space);
	enum keel_status status = check_body(space, body);

	if (status != KEEL_OK)
		return status;
	if (!has_signature && realm->challenges[body->level].approved_ms != body->lease_ms)
		return KEEL_TICKET_FORGED;
	realm->challenges[body->level].number = 0;

	uint64_t now = arch_now();
	uint64_t end = now + ticks_in(body->lease_ms);
	uint32_t number = log_lease(body, now);

	for (uint32_t level = 1; level < KEEL_LEVELS; level++) {
		if (sees(realm, body->level, level) && realm->lease_ends[level] < end) {
			realm->lease_ends[level] = end;
			realm->lease_numbers[level] = number;
		}
	}
	return KEEL_OK;
}

/* The signature takes long, so it is checked before the lock that other CPUs may wait for. */
struct reply leases_redeem(struct space *space, phys_t buffer)
{
	struct keel_ticket ticket;

	if (!copy_from_kernel(&ticket, buffer, sizeof(ticket)))
		return reply_with(KEEL_BAD_ARGUMENT);

	bool has_signature =
		published_levels->authority.kind == KEEL_AUTHORITY_KEY && is_signed(&ticket);

	spin_lock(&space->realm_lock);

	enum keel_status status = open_lease(space, &ticket.body, has_signature);

	spin_unlock(&space->realm_lock);
	return reply_with(status);
}

void leases_end(struct realm *realm)
{
	for (uint32_t level = 1; level < KEEL_LEVELS; level++) {
		realm->lease_ends[level] = 0;
		realm->challenges[level].number = 0;
	}
}

/* A raise is counted in its lease's record, so a loop of them pushes nothing out of the log. */
bool leases_admit(const struct realm *realm, uint32_t level)
{
	bool admitted = arch_now() < realm->lease_ends[level];
	uint32_t number = realm->lease_numbers[level];
	struct keel_lease *record = &published_levels->leases[(number - 1) % KEEL_LEASES_KEPT];

	spin_lock(&published_lock);
	published_levels->raises += admitted;
	published_levels->raises_refused += !admitted;
	record->raises += admitted && record->sequence == number;
	spin_unlock(&published_lock);
	return admitted;
}
