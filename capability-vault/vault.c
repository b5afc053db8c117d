// SPDX-License-Identifier: BSD-3-Clause
/* The vault's two calls. Each refusal is logged here, with no lock held. */
#include "vault.h"

#include "ceiling.h"
#include "copy.h"
#include "grants.h"
#include "log.h"

#define REQUEST_HEAD offsetof(struct keel_vault_request, uri)

/*
 * The one entry that a transaction costs. The service reads the rights from its store when it
 * needs them, and accepts no more calls under a hold than are counted here.
 */
NOINLINE __attribute__((flatten)) struct reply vault_send(struct cpu *cpu, uint64_t number,
							  uint64_t index)
{
	struct keel_cell *store = store_lock(number);
	struct keel_cell *cell = store ? own_hold(cpu, store, index) : NULL;

	if (LIKELY(cell))
		STORE(&cell->hold.sent, cell->hold.sent + 1);
	if (store)
		store_unlock(store);
	return cell ? reply_ok(0) : refuse(cpu, KEEL_NOT_THE_HOLDER, number, 0, index);
}

static struct reply rights_held(const struct cpu *cpu, struct keel_cell *store,
				const struct keel_vault_request *request)
{
	if (!own_hold(cpu, store, request->from))
		return reply_with(KEEL_NOT_THE_HOLDER);
	return reply_ok(
		keel_store_rights(store, request->from, request->uri, request->length, arch_now()));
}

static NOINLINE struct reply on_request(const struct cpu *cpu, uint64_t step, phys_t address)
{
	struct keel_vault_request request;

	if (!copy_from_kernel(&request, address, REQUEST_HEAD) || request.length > KEEL_URI_MAX ||
	    !copy_from_kernel(request.uri, address + REQUEST_HEAD, request.length) ||
	    (request.flags & ~(KEEL_TERMS_FLAGS | KEEL_OWNS_CONTEXT | KEEL_REVOKE)))
		return reply_with(KEEL_BAD_ARGUMENT);

	struct keel_cell *store = store_lock(request.store);
	struct reply reply;

	if (!store)
		return reply_with(KEEL_NO_SUCH_STORE);
	if (step == KEEL_VAULT_GIVE)
		reply = grant_give(cpu, store, &request);
	else if (step == KEEL_VAULT_NARROW)
		reply = grant_narrow(cpu, store, &request);
	else
		reply = rights_held(cpu, store, &request);
	store_unlock(store);
	return reply;
}

/* These only ever take rights away, so the kernel may ask for them from any space. */
static struct reply on_store(uint64_t step, uint64_t number, uint64_t index)
{
	struct keel_cell *store = store_lock(number);
	struct reply reply = reply_ok(0);

	if (!store)
		return reply_with(KEEL_NO_SUCH_STORE);
	if (step == KEEL_VAULT_CLOSE) {
		store_close(store);
		return reply;
	}
	if (step == KEEL_VAULT_SWEEP)
		reply.value = cells_sweep(store, index);
	else if (hold_at(store, index))
		store[index].flags = KEEL_CELL_ENDED;
	else
		reply.status = KEEL_BAD_ARGUMENT;
	store_unlock(store);
	return reply;
}

static struct reply take_step(struct cpu *cpu, uint64_t step, uint64_t a, uint64_t b)
{
	switch (step) {
	case KEEL_VAULT_DONATE:
		return stores_donate(cpu, a);
	case KEEL_VAULT_JOIN:
		return party_join(cpu);
	case KEEL_VAULT_OPEN:
		if (!space_domain(cpu->space))
			return reply_with(KEEL_NO_POLICY);
		return store_open(domain_app(space_domain(cpu->space)), (uint32_t)a,
				  (uint16_t)(a >> 32), b);
	case KEEL_VAULT_GIVE:
	case KEEL_VAULT_NARROW:
	case KEEL_VAULT_HELD:
		return on_request(cpu, step, a);
	case KEEL_VAULT_CLOSE:
	case KEEL_VAULT_RELEASE:
	case KEEL_VAULT_SWEEP:
		return on_store(step, a, b);
	default:
		return reply_with(KEEL_BAD_ARGUMENT);
	}
}

NOINLINE struct reply vault_call(struct cpu *cpu, uint64_t step, uint64_t a, uint64_t b)
{
	struct reply reply = take_step(cpu, step, a, b);

	if (reply.status != KEEL_OK)
		return refuse(cpu, (enum keel_status)reply.status, a, space_domain(cpu->space),
			      step);
	return reply;
}
