// SPDX-License-Identifier: BSD-3-Clause
#include "world.h"

#include <string.h>

#include "ceiling.h"
#include "copy.h"
#include "log.h"
#include "pool.h"
#include "store_audit.h"

#define BLOCK (2U << 20)

struct world world;
struct monitor monitor;

static struct space spaces[PROCESSES];
static _Alignas(4096) char memory[VAULT_SIZE];
static _Thread_local struct cpu own_cpu;

void *arch_memory(phys_t address)
{
	EXPECT(address - VAULT_BASE < VAULT_SIZE);
	return &memory[address - VAULT_BASE];
}

void arch_zero_frame(phys_t frame)
{
	memset(arch_memory(frame), 0, PAGE_SIZE);
}

uint64_t arch_now(void)
{
	return LOAD(&world.now);
}

enum keel_status pool_give_to_vault(struct cpu *cpu, phys_t block)
{
	(void)cpu;
	if (block % BLOCK || block - VAULT_BASE >= VAULT_SIZE)
		return world.has_more_ram ? KEEL_OK : KEEL_BAD_ARGUMENT;
	memset(arch_memory(block), 0xa7, BLOCK);
	return KEEL_OK;
}

bool copy_from_kernel(void *to, phys_t from, uint64_t size)
{
	memcpy(to, (const void *)from, size); /* NOLINT(performance-no-int-to-ptr) */
	return from != (uintptr_t)world.unreadable;
}

struct reply refuse(struct cpu *cpu, enum keel_status status, uint64_t address, uint64_t old_value,
		    uint64_t new_value)
{
	(void)cpu, (void)address, (void)old_value, (void)new_value;
	__atomic_fetch_add(&world.refusals, 1, __ATOMIC_RELAXED);
	return (struct reply){status, 0};
}

uint32_t space_domain(const struct space *space)
{
	return LOAD(&world.domains[space->asid]);
}

bool domain_may_manage(uint32_t domain)
{
	return domain == MANAGER_DOMAIN;
}

uint32_t app_of(uint32_t domain)
{
	return domain / 2;
}

uint32_t domain_app(uint32_t domain)
{
	return app_of(domain);
}

bool domains_share_app(uint32_t one, uint32_t other)
{
	return app_of(one) == app_of(other);
}

uint32_t ceiling_of(uint32_t domain, uint32_t label)
{
	__atomic_fetch_add(&world.ceilings_asked, 1, __ATOMIC_RELAXED);
	return label == LABEL ? world.ceilings[domain] : 0;
}

uint32_t ceiling_generation(void)
{
	return LOAD(&world.generation);
}

void start_world(void)
{
	monitor.spaces = spaces;
	monitor.space_count = PROCESSES;
	world.now = 1;
	memset(world.ceilings, 0xff, sizeof(world.ceilings));
	for (uint32_t i = 0; i < PROCESSES; i++) {
		spaces[i].asid = i;
		world.domains[i] = i;
	}
	for (uint64_t at = 0; at < VAULT_SIZE; at += BLOCK)
		EXPECT_EQ(step_as(0, KEEL_VAULT_DONATE, VAULT_BASE + at, 0).status, KEEL_OK);
}

void replace_process(uint32_t process, uint32_t domain)
{
	STORE(&world.domains[process], domain);
	vault_forget(&spaces[process]);
}

struct reply step_as(uint32_t process, enum keel_vault_step step, uint64_t a, uint64_t b)
{
	own_cpu.space = &spaces[process];
	return vault_call(&own_cpu, step, a, b);
}

struct reply send_as(uint32_t process, uint64_t store, uint64_t hold)
{
	own_cpu.space = &spaces[process];
	return vault_send(&own_cpu, store, hold);
}

struct reply request_as(uint32_t process, enum keel_vault_step step,
			struct keel_vault_request request, const char *uri)
{
	if (uri) {
		request.length = (uint16_t)strlen(uri);
		memcpy(request.uri, uri, request.length);
	}
	return step_as(process, step, (uintptr_t)&request, 0);
}

uint64_t party_of(uint32_t process)
{
	return step_as(process, KEEL_VAULT_JOIN, 0, 0).value;
}

uint16_t open_store(uint32_t process, uint32_t size)
{
	struct reply reply =
		step_as(process, KEEL_VAULT_OPEN, size | (uint64_t)LABEL << 32, 0x5eed);

	EXPECT_EQ(reply.status, KEEL_OK);
	return (uint16_t)reply.value;
}

const struct keel_cell *cells_of(uint32_t store)
{
	return arch_memory(VAULT_BASE + (uint64_t)store * KEEL_STORE_UNIT);
}

uint16_t hold_of(uint64_t grant)
{
	const struct keel_cell *cells = cells_of(KEEL_GRANT_STORE(grant));
	uint32_t index =
		keel_find_grant(cells, keel_first_in(cells, KEEL_GRANT_BUCKET(grant)), grant);

	EXPECT(index);
	return cells[index].grant.hold;
}

uint32_t rights_in(uint32_t store, uint32_t hold, const char *uri)
{
	return keel_store_rights(cells_of(store), hold, uri, (uint32_t)strlen(uri), world.now);
}

uint32_t sweep_all(uint32_t store)
{
	uint32_t calls = 0, used = 0;

	do {
		uint64_t cursor = 0;

		used = cells_of(store)->header.used;
		do {
			cursor = step_as(0, KEEL_VAULT_SWEEP, store, cursor).value;
			calls++;
		} while (cursor);
	} while (cells_of(store)->header.used < used);
	return calls;
}

void audit_store(uint32_t store)
{
	audit_cells(cells_of(store));
}

uint32_t random_below(uint64_t *state, uint32_t limit)
{
	*state = *state * 6364136223846793005U + 1442695040888963407U;
	return (uint32_t)((*state >> 32) * limit >> 32);
}
