// SPDX-License-Identifier: BSD-3-Clause
/* Moving a CPU between the views of its space. */
#include "realm.h"
#include "services.h"

/* The views share the space's ASID, so that the kernel's flushes reach them all. Hence L4's flush.
 */
static void enter(struct cpu *cpu, struct realm *realm, uint32_t level)
{
	const struct space *space = cpu->space;

	if (level == cpu->level)
		return;
	arch_load_root(cpu, level ? frame_address(realm->copies[level][0]) : space->root,
		       space->asid);
	cpu->counters[KEEL_COUNTER_TLB_INVALIDATIONS]++;
	arch_flush_asid_here(space->asid);
	realm->cpus_inside += (uint32_t)(level != 0) - (cpu->level != 0);
	cpu->level = level;
}

NOINLINE void services_leave_level(struct cpu *cpu)
{
	spin_lock(&cpu->space->realm_lock);
	enter(cpu, realm_of(cpu->space), 0);
	spin_unlock(&cpu->space->realm_lock);
}

static bool is_below_a_claim(const struct realm *realm, uint32_t level)
{
	for (uint32_t high = 1; high < KEEL_LEVELS; high++) {
		if (realm->claims[high] && sees(realm, high, level))
			return true;
	}
	return false;
}

static enum keel_status claim(struct realm *realm, uint32_t level, uint64_t how)
{
	if (how == KEEL_ENTER_CLAIMED)
		return realm->claims[level] ? KEEL_OK : KEEL_NOT_CLAIMED;
	if (how > KEEL_ENTER_LEASED || realm->claims[level] == UINT32_MAX)
		return KEEL_BAD_ARGUMENT;
	if (how == KEEL_ENTER_BELOW && !is_below_a_claim(realm, level))
		return KEEL_NOT_CLAIMED;
	if (how == KEEL_ENTER_LEASED && !leases_admit(realm, level))
		return KEEL_NO_LEASE;
	realm->claims[level]++;
	return KEEL_OK;
}

static enum keel_status switch_level(struct cpu *cpu, struct realm *realm, uint64_t level,
				     uint64_t how, uint32_t dropped)
{
	if (!realm || realm->stage != REALM_SEALED)
		return KEEL_WRONG_STAGE;
	if (level) {
		if (!is_upper_level(realm, level))
			return KEEL_BAD_ARGUMENT;
		if (!realm->copies[level][0])
			return KEEL_NEEDS_TABLE;

		enum keel_status status = claim(realm, (uint32_t)level, how);

		if (status != KEEL_OK)
			return status;
	}
	enter(cpu, realm, (uint32_t)level);
	for (; dropped; dropped &= dropped - 1) {
		uint32_t *claims = &realm->claims[__builtin_ctz(dropped)];

		*claims -= *claims != 0;
	}
	return KEEL_OK;
}

NOINLINE struct reply levels_switch(struct cpu *cpu, uint64_t level, uint64_t how, uint64_t dropped)
{
	struct space *space = cpu->space;

	spin_lock(&space->realm_lock);

	enum keel_status status = switch_level(cpu, realm_of(space), level, how, (uint16_t)dropped);

	spin_unlock(&space->realm_lock);
	return LIKELY(status == KEEL_OK) ? reply_ok(0)
					 : realm_refuse(cpu, reply_with(status), 0, level);
}
