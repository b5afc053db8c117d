// SPDX-License-Identifier: BSD-3-Clause
#include "machine.h"

#include <bearssl.h>
#include <string.h>

#include "levels.h"
#include "log.h"
#include "selinux.h"
#include "services.h"
#include "space.h"

#define SLOT_OF(address) ((uint32_t)((address) / BLOCK))

struct subject subjects[PROCESSES];
const struct keel_levels *published;
uint64_t authority_space;
static uint32_t frames_taken;

const struct keel_layout good_layout = {
	.realm = "store",
	.sees = {0x1, 0x3, 0x5, 0xf},
	.zone_count = 3,
	.zones = {{SLOT_OF(CLERK_ZONE), SLOT_OF(CLERK_ZONE) + 1, CLERK},
		  {SLOT_OF(AUDITOR_ZONE), SLOT_OF(AUDITOR_ZONE) + 2, AUDITOR},
		  {SLOT_OF(OWNER_ZONE), SLOT_OF(OWNER_ZONE) + 1, OWNER}},
};

/* Levels are the only service here. tests/guest/test_levels.py has them with the real policy. */
struct reply services_call(uintptr_t number, uint64_t a, uint64_t b, uint64_t c, struct cpu *cpu)
{
	if (number == KEEL_CALL_SWITCH_LEVEL)
		return levels_switch(cpu, a, b, c);
	return number == KEEL_CALL_SEAL_PAGE ? levels_seal_page(cpu, a, b, c)
					     : levels_call(cpu, a, b, c);
}

enum keel_status services_admit_spaces(void)
{
	return KEEL_OK;
}

void services_space_created(const struct space *space, const struct space *parent)
{
	EXPECT(space != parent && !space->realm);
}

void services_space_destroyed(struct space *space)
{
	EXPECT(!space->realm);
}

enum keel_status services_protection(uint64_t offset)
{
	test_fail("there are no service pages, so none at %#x", (unsigned int)offset);
}

bool selinux_domain_is(const struct space *space, const char *text, size_t size)
{
	return space_id(space) == authority_space && strncmp(text, "daemon", size) == 0;
}

struct reply on(unsigned int cpu, uintptr_t number, uint64_t a, uint64_t b, uint64_t c)
{
	return monitor_call(number, a, b, c, &host.cpus[cpu].core);
}

phys_t take_frame(uint64_t kind)
{
	uint32_t index = __atomic_fetch_add(&frames_taken, 1, __ATOMIC_RELAXED);
	struct cpu unused = {0};

	EXPECT(index < MMU_SLOTS);
	OK(monitor_call(KEEL_CALL_RETYPE_TABLE, POOL + PAGES(index), kind, 0, &unused));
	return POOL + PAGES(index);
}

phys_t buffer_with(unsigned int cpu, const void *bytes, size_t size)
{
	memcpy(host_memory(DATA + PAGES(cpu)), bytes, size);
	return DATA + PAGES(cpu);
}

static br_ec_private_key private_key(uint8_t *number)
{
	return (br_ec_private_key){BR_EC_secp256r1, number, 1};
}

void sign(struct keel_ticket *ticket, uint8_t key)
{
	uint8_t number = key + 1;
	br_ec_private_key secret = private_key(&number);
	br_sha256_context hash;
	uint8_t digest[32];

	br_sha256_init(&hash);
	br_sha256_update(&hash, &ticket->body, sizeof(ticket->body));
	br_sha256_out(&hash, digest);
	EXPECT_EQ(br_ecdsa_i31_sign_raw(&br_ec_p256_m31, &br_sha256_vtable, digest, &secret,
					ticket->signature),
		  sizeof(ticket->signature));
}

static phys_t link_new_table(phys_t parent, size_t index, unsigned int level)
{
	phys_t table = take_frame(KEEL_TABLE_USER(level));

	OK(on(0, KEEL_CALL_SET_ENTRY, SLOT(parent, index), link_to(table), 0));
	return table;
}

static struct subject new_subject(void)
{
	struct subject subject = {.root = take_frame(KEEL_TABLE_USER(0))};
	phys_t *upper = subject.upper;

	upper[0] = subject.root;
	upper[1] = link_new_table(upper[0], 0, 1);
	upper[2] = link_new_table(upper[0], 1, 1);
	upper[3] = link_new_table(upper[1], 0, 2);
	upper[4] = link_new_table(upper[1], 1, 2);
	upper[5] = link_new_table(upper[2], 0, 2);
	subject.space = OK(on(0, KEEL_CALL_CREATE_SPACE, subject.root, 0, 0));
	subject.record = take_frame(KEEL_TABLE_NONE);
	return subject;
}

void boot_with(enum keel_authority_kind kind)
{
	struct keel_authority authority = {.kind = kind, .domain = "daemon"};
	uint8_t number = RIGHT_KEY + 1;
	uint8_t point[1 + sizeof(authority.key)];

	br_ec_p256_m31.mulgen(point, &number, 1, BR_EC_secp256r1);
	memcpy(authority.key, point + 1, sizeof(authority.key));
	boot_to_seal();
	levels_init(&authority);
	published = host_memory(SHARED + KEEL_SHARED_LEVELS);
	OK(step(0, START, 0, buffer_with(0, "sixteen byte one", KEEL_NONCE_SIZE), TICKS_PER_MS));
	kernel_lock();
	host.interleave = NULL; /* the core's oracle knows one root for each ASID */
	frames_taken = 0;
	for (unsigned int i = 0; i < PROCESSES; i++)
		subjects[i] = new_subject();
	for (unsigned int cpu = 0; cpu < HOST_CPUS; cpu++)
		OK(on(cpu, KEEL_CALL_SWITCH_SPACE, subjects[cpu % PROCESSES].space, 0, 0));
}

struct reply begin(unsigned int cpu, const struct keel_layout *layout)
{
	const struct subject *subject = &subjects[cpu % PROCESSES];

	return step(cpu, BEGIN, subject->space, subject->record,
		    buffer_with(cpu, layout, sizeof(*layout)));
}

struct reply seal_page(unsigned int cpu, uint64_t space, uint64_t address, uint64_t leaf)
{
	for (;;) {
		struct reply reply = on(cpu, KEEL_CALL_SEAL_PAGE, space, address, leaf);

		if (reply.status != KEEL_NEEDS_TABLE)
			return reply;
		step(cpu, GROW_ZONE, space, take_frame(KEEL_TABLE_USER(reply.value)), address);
	}
}

struct reply enter(unsigned int cpu, uint64_t level, uint64_t how, uint64_t dropped)
{
	uint64_t space = space_id(host.cpus[cpu].core.space);

	for (;;) {
		struct reply reply = on(cpu, KEEL_CALL_SWITCH_LEVEL, level, how, dropped);

		if (reply.status != KEEL_NEEDS_TABLE)
			return reply;
		reply = step(cpu, GROW_VIEW, space, 0, level);
		if (reply.status == KEEL_NEEDS_TABLE)
			step(cpu, GROW_VIEW, space, take_frame(KEEL_TABLE_USER(reply.value)),
			     level);
	}
}

static void expect_zeroes(phys_t frame)
{
	for (size_t i = 0; i < MMU_SLOTS; i++)
		EXPECT_EQ(peek(SLOT(frame, i)), 0);
}

unsigned int dismantle(unsigned int cpu, uint64_t space)
{
	unsigned int count = 0;

	OK(step(cpu, CLOSE, space, 0, 0));
	for (uint32_t z = 0; z < good_layout.zone_count; z++) {
		for (uint64_t address = good_layout.zones[z].first * BLOCK;
		     address < good_layout.zones[z].end * BLOCK; address += PAGES(1)) {
			phys_t frame = PAGES(OK(step(cpu, DROP_PAGE, space, address, 0)));

			if (frame)
				expect_zeroes(frame);
		}
	}
	for (; monitor.spaces[space & SPACE_ASID].realm; count++)
		expect_zeroes(PAGES(OK(step(cpu, DISMANTLE, space, 0, 0))));
	return count;
}

struct keel_ticket ticket_for(unsigned int cpu, uint64_t space, uint32_t level, uint32_t lease_ms)
{
	struct keel_ticket ticket = {0};
	phys_t buffer = buffer_with(cpu, &ticket, sizeof(ticket));

	OK(step(cpu, CHALLENGE, space, buffer, level));
	memcpy(&ticket, host_memory(buffer), sizeof(ticket));
	ticket.body.lease_ms = lease_ms;
	if (published->authority.kind == KEEL_AUTHORITY_KEY) {
		sign(&ticket, RIGHT_KEY);
	} else {
		authority_space = space_id(host.cpus[cpu].core.space);
		OK(step(cpu, APPROVE, space, buffer_with(cpu, &ticket, sizeof(ticket)), 0));
	}
	return ticket;
}

struct reply redeem(unsigned int cpu, uint64_t space, const struct keel_ticket *ticket)
{
	return step(cpu, REDEEM, space, buffer_with(cpu, ticket, sizeof(*ticket)), 0);
}

uint64_t translate(phys_t root, uint64_t address)
{
	uint64_t descriptor = link_to(root);
	unsigned int level = 0;

	do {
		descriptor =
			peek(SLOT(descriptor & MMU_OUTPUT, address / mmu_span(level) % MMU_SLOTS));
	} while (mmu_is_table(descriptor, level++));
	return descriptor & MMU_VALID ? descriptor : 0;
}
