// SPDX-License-Identifier: BSD-3-Clause
#include "space.h"

#include "frame.h"
#include "log.h"
#include "services.h"
#include "table.h"

void spaces_init(void)
{
	struct space *empty = &monitor.spaces[KEEL_SPACE_EMPTY];

	/* The extra user keeps it from ever being destroyed. */
	empty->state = SPACE_LIVE | (monitor.cpu_count + 1);
	empty->root = monitor.kernel.empty_root;
	for (uint32_t i = 0; i < monitor.cpu_count; i++)
		monitor.cpus[i]->space = empty;
	/* The MMU's last ASID is the monitor's own. */
	for (uint32_t asid = ASID_MASK; asid < monitor.space_count; asid += ASID_MASK + 1)
		monitor.spaces[asid].state = SPACE_RESERVED;
}

/* Starts from the ASID that this CPU last freed or took, so the search is seldom long. */
static struct space *claim_space(struct cpu *cpu)
{
	uint32_t asid = cpu->asid_hint;

	for (uint32_t tries = 0; tries < monitor.space_count; tries++) {
		struct space *space = &monitor.spaces[asid];
		uint32_t unused = LOAD(&space->state) & ~SPACE_ASID;

		if (swap_if(&space->state, unused, unused | SPACE_CHANGING)) {
			cpu->asid_hint = asid;
			space->asid = asid;
			return space;
		}
		asid = asid + 1 < monitor.space_count ? asid + 1 : 0;
	}
	return NULL;
}

NOINLINE struct reply space_create(struct cpu *cpu, phys_t root, bool forked)
{
	enum keel_status status = root % PAGE_SIZE ? KEEL_BAD_ARGUMENT : services_admit_spaces();

	if (status == KEEL_OK)
		status = table_link(root, FRAME_USER_TABLE(ROOT_LEVEL));
	if (status != KEEL_OK)
		return refuse(cpu, status, root, 0, 0);

	struct space *space = claim_space(cpu);

	if (!space) {
		table_unlink(root);
		return refuse(cpu, KEEL_NO_SPACE_LEFT, root, 0, 0);
	}

	uint32_t generation = LOAD(&space->state) & ~SPACE_ASID;
	uint32_t id = generation | space->asid;

	space->root = root;
	services_space_created(space, forked ? cpu->space : NULL);
	STORE_RELEASE(&space->state, generation | SPACE_LIVE);
	return reply_ok(id);
}

static ALWAYS_INLINE struct space *space_at(uint64_t id)
{
	return (id & SPACE_ASID) < monitor.space_count ? &monitor.spaces[id & SPACE_ASID] : NULL;
}

static ALWAYS_INLINE bool is_live(uint32_t state, uint64_t id)
{
	return (state & ~SPACE_USERS) == ((id & ~(uint64_t)SPACE_ASID) | SPACE_LIVE);
}

NOINLINE struct reply space_destroy(struct cpu *cpu, uint64_t id)
{
	struct space *space = space_at(id);
	uint32_t state = space ? LOAD(&space->state) : 0;
	uint32_t generation = state & ~SPACE_ASID;

	if (!space || !is_live(state, id))
		return refuse(cpu, KEEL_NO_SUCH_SPACE, 0, 0, id);
	if (!swap_if(&space->state, generation | SPACE_LIVE, generation | SPACE_CHANGING))
		return refuse(cpu, KEEL_SPACE_IN_USE, 0, 0, id);

	/* The ASID's next owner must find nothing of this one in any TLB. */
	cpu->counters[KEEL_COUNTER_TLB_INVALIDATIONS]++;
	arch_flush_asid(space->asid);
	table_unlink(space->root);
	services_space_destroyed(space);
	cpu->asid_hint = space->asid;
	STORE_RELEASE(&space->state, generation + SPACE_GENERATION);
	return reply_ok(0);
}

static ALWAYS_INLINE struct space *hold(uint64_t id)
{
	struct space *space = space_at(id);
	uint32_t state;

	do {
		state = space ? LOAD(&space->state) : 0;
		if (!space || !is_live(state, id))
			return NULL;
	} while (!swap_if(&space->state, state, state + 1));
	return space;
}

struct space *space_hold(uint64_t id)
{
	return hold(id);
}

void space_release(struct space *space)
{
	__atomic_fetch_sub(&space->state, 1, __ATOMIC_RELEASE);
}

/* A TLB is one CPU's own, so spaces can share an ASID if each CPU empties it between them. */
static ALWAYS_INLINE void take_turn(struct cpu *cpu, uint32_t asid)
{
	uint16_t *user = &cpu->asid_users[asid % COUNT_OF(cpu->asid_users)];

	if (LIKELY(*user == asid))
		return;
	*user = (uint16_t)asid;
	cpu->counters[KEEL_COUNTER_TLB_INVALIDATIONS]++;
	arch_flush_asid_here(asid);
}

static ALWAYS_INLINE struct reply switch_from_level_0(struct cpu *cpu, uint64_t id)
{
	struct space *previous = cpu->space;
	struct space *next = hold(id);

	if (!next)
		return refuse(cpu, KEEL_NO_SUCH_SPACE, 0, 0, id);
	arch_load_root(cpu, next->root, next->asid);
	if (ASIDS_ARE_SHARED)
		take_turn(cpu, next->asid);
	cpu->space = next;
	space_release(previous);
	return reply_ok(0);
}

static NOINLINE struct reply switch_from_upper_level(struct cpu *cpu, uint64_t id)
{
	services_leave_level(cpu);
	return switch_from_level_0(cpu, id);
}

HOT_CALL struct reply space_switch(struct cpu *cpu, uint64_t id)
{
	return LIKELY(!cpu->level) ? switch_from_level_0(cpu, id)
				   : switch_from_upper_level(cpu, id);
}
