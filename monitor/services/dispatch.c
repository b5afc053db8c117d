// SPDX-License-Identifier: BSD-3-Clause
/* Every call to a service, and every event in the life of a space. */
#include "code.h"
#include "levels.h"
#include "log.h"
#include "selinux.h"
#include "services.h"
#include "space.h"
#include "vault.h"

/* Exec and setcon. The hold keeps the space from passing to another owner meanwhile. */
static struct reply change_domain(struct cpu *cpu, uint64_t id, uint64_t sid, uint64_t how)
{
	struct space *space = space_hold(id);

	if (!space)
		return refuse(cpu, KEEL_NO_SUCH_SPACE, 0, 0, id);

	struct reply reply = selinux_set_domain(cpu, space, sid, how);

	if (reply.status == KEEL_OK)
		vault_forget(space);
	space_release(space);
	return reply;
}

static NOINLINE struct reply slower_call(uintptr_t number, uint64_t a, uint64_t b, uint64_t c,
					 struct cpu *cpu)
{
	if (number == KEEL_CALL_MANAGE_POLICY)
		return selinux_manage(cpu, a, b, c);
	if (number == KEEL_CALL_LEVELS)
		return levels_call(cpu, a, b, c);
	if (number == KEEL_CALL_CODE)
		return code_call(cpu, a, b, c);
	if (monitor.phase != PHASE_LOCKED)
		return refuse(cpu, KEEL_NO_SUCH_CALL, a, b, number);

	switch (number) {
	case KEEL_CALL_DECIDE:
		return selinux_decide(cpu, a);
	case KEEL_CALL_ASK:
		return selinux_ask(cpu, a, b, c);
	case KEEL_CALL_FIND_SID:
		return selinux_find_sid(cpu, a, b, c);
	case KEEL_CALL_READ_CONTEXT:
		return selinux_read_context(cpu, a, b, c);
	case KEEL_CALL_SET_DOMAIN:
		return change_domain(cpu, a, b, c);
	case KEEL_CALL_VAULT:
		return vault_call(cpu, a, b, c);
	case KEEL_CALL_SEAL_PAGE:
		return levels_seal_page(cpu, a, b, c);
	default:
		return refuse(cpu, KEEL_NO_SUCH_CALL, a, b, number);
	}
}

struct reply services_call(uintptr_t number, uint64_t a, uint64_t b, uint64_t c, struct cpu *cpu)
{
	if (number == KEEL_CALL_SWITCH_LEVEL)
		return levels_switch(cpu, a, b, c);
	/* Each Binder call with rights makes this one. Before the lock there is no store. */
	return number == KEEL_CALL_SEND ? vault_send(cpu, a, b) : slower_call(number, a, b, c, cpu);
}

enum keel_status services_admit_spaces(void)
{
	return selinux_is_ready() ? KEEL_OK : KEEL_NO_POLICY;
}

void services_space_created(const struct space *space, const struct space *parent)
{
	selinux_inherit_domain(space, parent);
}

void services_space_destroyed(struct space *space)
{
	vault_forget(space);
	selinux_inherit_domain(space, NULL);
}

enum keel_status services_protection(uint64_t offset)
{
	return selinux_protection(offset);
}
