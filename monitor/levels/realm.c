// SPDX-License-Identifier: BSD-3-Clause
/* A realm's life, from the kernel's description of it to the return of its last frame. */
#include "realm.h"

#include "copy.h"
#include "log.h"
#include "pool.h"

_Static_assert(sizeof(struct realm) <= PAGE_SIZE, "a realm is one frame");

/* Two statuses only tell the kernel what to do first. */
struct reply realm_refuse(struct cpu *cpu, struct reply reply, uint64_t address, uint64_t detail)
{
	if (LIKELY(reply.status == KEEL_OK) || reply.status == KEEL_NEEDS_TABLE ||
	    reply.status == KEEL_NO_LEASE)
		return reply;
	return refuse(cpu, (enum keel_status)reply.status, address, 0, detail);
}

/* NULL unless a realm can name the frame by its number, where 0 means none. */
static uint32_t *word_to_borrow(phys_t frame)
{
	return frame && frame == frame_address(frame_number(frame)) ? frame_word(frame) : NULL;
}

/* The table keeps its level throughout, so F3 asks for no flush either way. */
enum keel_status borrow_table(phys_t table, unsigned int level)
{
	uint32_t *word = word_to_borrow(table);
	uint32_t state = frame_lock(word, FRAME_TYPE, FRAME_USER_TABLE(level));

	if (state == FRAME_BUSY)
		return KEEL_NOT_A_TABLE;

	bool unused = !(state & FRAME_LINKED) && pool_table_is_empty(table);

	frame_unlock(word, unused ? FRAME_REALM : state);
	return unused ? KEEL_OK : KEEL_TABLE_IN_USE;
}

static struct reply return_frame(uint32_t *frame, uint32_t state)
{
	uint32_t number = *frame;

	*frame = 0;
	arch_zero_frame(frame_address(number));
	frame_unlock(frame_word(frame_address(number)), state);
	return reply_ok(number);
}

struct reply return_table(uint32_t *frame, unsigned int level)
{
	return return_frame(frame, FRAME_USER_TABLE(level));
}

static bool is_name(const char name[KEEL_REALM_SIZE])
{
	size_t i = 0;

	while (i < KEEL_REALM_SIZE - 1 &&
	       ((name[i] >= 'a' && name[i] <= 'z') || (name[i] >= 'A' && name[i] <= 'Z') ||
		(name[i] >= '0' && name[i] <= '9') || name[i] == '.' || name[i] == '_' ||
		name[i] == '-'))
		i++;
	while (i > 0 && i < KEEL_REALM_SIZE && !name[i])
		i++;
	return i == KEEL_REALM_SIZE;
}

/* Reflexive, antisymmetric and transitive on the levels in use, with 0 the least. */
static bool is_order(const uint16_t order[KEEL_LEVELS])
{
	for (uint32_t high = 0; high < KEEL_LEVELS; high++) {
		uint32_t seen = order[high];

		if (seen && !(seen & seen >> high & 1))
			return false;
		for (uint32_t low = 0; seen >> low; low++) {
			if (low != high && (seen >> low & 1) &&
			    (!order[low] || (order[low] >> high & 1) || (order[low] & ~seen)))
				return false;
		}
	}
	return order[0] == 1;
}

static bool is_layout(const struct keel_layout *layout)
{
	uint32_t free = 0;

	if (!is_name(layout->realm) || !is_order(layout->sees) ||
	    layout->zone_count > KEEL_ZONES_MAX)
		return false;
	for (uint32_t i = 0; i < layout->zone_count; i++) {
		const struct keel_zone *zone = &layout->zones[i];

		if (zone->first < free || zone->end <= zone->first || !zone->level ||
		    zone->level >= KEEL_LEVELS || !layout->sees[zone->level])
			return false;
		free = zone->end;
	}
	return free <= slots_per_entry(ROOT_LEVEL) * TABLE_SLOTS;
}

static struct reply begin(struct cpu *cpu, struct space *space, phys_t frame,
			  const struct keel_layout *layout, uint64_t claimed)
{
	uint32_t *word = word_to_borrow(frame);

	if (space->realm || space == &monitor.spaces[KEEL_SPACE_EMPTY])
		return reply_with(KEEL_WRONG_STAGE);
	if (!is_layout(layout))
		return reply_with(KEEL_BAD_LAYOUT);

	uint32_t state = frame_lock(word, FRAME_TYPE, FRAME_FREE);

	if (state == FRAME_BUSY)
		return reply_with(KEEL_FRAME_IN_USE);
	if (state & FRAME_STALE)
		flush_tlb(cpu); /* F3 */
	frame_unlock(word, FRAME_REALM);
	arch_zero_frame(frame);
	space->realm = frame_number(frame);

	struct realm *realm = realm_of(space);

	realm->layout = *layout;
	for (uint32_t level = 1; claimed >> level; level++)
		realm->claims[level] = claimed >> level & 1;

	enum keel_status status = views_watch(realm, space);

	if (status != KEEL_OK) {
		views_unwatch(realm);
		return_frame(&space->realm, FRAME_FREE);
		return reply_with(status);
	}
	/* Until it is dismantled, the realm keeps its space from being destroyed. */
	space_hold(space_id(space));
	__atomic_fetch_add(&published_levels->realms, 1, __ATOMIC_RELAXED);
	return reply_ok(0);
}

/* A fork takes its parent's layout, and may claim what its parent has claimed. No lease follows. */
static enum keel_status read_parent(struct space *parent, struct keel_layout *layout,
				    uint64_t claimed)
{
	spin_lock(&parent->realm_lock);

	const struct realm *realm = realm_of(parent);
	enum keel_status status = KEEL_WRONG_STAGE;

	if (realm && realm->stage == REALM_SEALED) {
		*layout = realm->layout;
		for (uint32_t level = 1; level < KEEL_LEVELS; level++)
			claimed &= realm->claims[level] ? ~BIT(level) : ~UINT64_C(0);
		status = claimed ? KEEL_NOT_CLAIMED : KEEL_OK;
	}
	spin_unlock(&parent->realm_lock);
	return status;
}

static NOINLINE struct reply create(struct cpu *cpu, struct space *space, bool forked, phys_t frame,
				    uint64_t source)
{
	struct keel_layout layout;
	struct reply reply = reply_ok(0);

	if (forked)
		reply.status = read_parent(cpu->space, &layout, source);
	else if (space != cpu->space || !copy_from_kernel(&layout, source, sizeof(layout)))
		reply.status = KEEL_BAD_ARGUMENT;
	if (reply.status != KEEL_OK)
		return reply;
	spin_lock(&space->realm_lock);
	reply = begin(cpu, space, frame, &layout, forked ? source : 0);
	spin_unlock(&space->realm_lock);
	return reply;
}

static struct reply close_realm(struct realm *realm)
{
	if (realm->cpus_inside)
		return reply_with(KEEL_SPACE_IN_USE);
	views_unwatch(realm);
	realm->stage = REALM_CLOSED;
	return reply_ok(0);
}

/* By L4 no TLB knows any of these frames. */
static struct reply dismantle(struct space *space, struct realm *realm)
{
	if (realm->pages)
		return reply_with(KEEL_TABLE_IN_USE);
	if (realm->zone_tables)
		return zones_return_table(realm);
	for (; realm->original_count; realm->original_count--) {
		uint32_t last = realm->original_count - 1;

		for (uint32_t level = 0; level < KEEL_LEVELS; level++) {
			if (realm->copies[level][last])
				return return_table(&realm->copies[level][last],
						    realm->originals[last].level);
		}
	}
	__atomic_fetch_sub(&published_levels->realms, 1, __ATOMIC_RELAXED);
	space_release(space);
	return return_frame(&space->realm, FRAME_FREE);
}

static struct reply take_step(struct cpu *cpu, struct space *space, uint32_t step, uint64_t a,
			      uint64_t b)
{
	struct realm *realm = realm_of(space);

	if (!realm)
		return reply_with(KEEL_WRONG_STAGE);
	if (step == KEEL_LEVELS_DROP_PAGE)
		return zones_drop_page(cpu, space, a);
	if ((realm->stage == REALM_CLOSED) != (step == KEEL_LEVELS_DISMANTLE))
		return reply_with(KEEL_WRONG_STAGE);

	switch (step) {
	case KEEL_LEVELS_SEAL:
		realm->stage = REALM_SEALED;
		return reply_ok(0);
	case KEEL_LEVELS_GROW_ZONE:
		return zones_grow(realm, a, b);
	case KEEL_LEVELS_GROW_VIEW:
		return views_grow(realm, a, b);
	case KEEL_LEVELS_CHALLENGE:
		return leases_challenge(space, a, b);
	case KEEL_LEVELS_APPROVE:
		return leases_approve(cpu, space, a);
	case KEEL_LEVELS_END_LEASES:
		leases_end(realm);
		return reply_ok(0);
	case KEEL_LEVELS_CLOSE:
		return close_realm(realm);
	case KEEL_LEVELS_DISMANTLE:
		return dismantle(space, realm);
	default:
		return reply_with(KEEL_NO_SUCH_CALL);
	}
}

NOINLINE struct reply levels_call(struct cpu *cpu, uint64_t step_and_space, uint64_t a, uint64_t b)
{
	uint32_t step = (uint32_t)step_and_space;

	if (step == KEEL_LEVELS_START)
		return realm_refuse(cpu, leases_start(a, b), a, step_and_space);

	struct space *space = space_hold(step_and_space >> 32);
	struct reply reply;

	if (!space)
		return refuse(cpu, KEEL_NO_SUCH_SPACE, a, 0, step_and_space);
	if (step == KEEL_LEVELS_BEGIN || step == KEEL_LEVELS_INHERIT) {
		reply = create(cpu, space, step == KEEL_LEVELS_INHERIT, a, b);
	} else if (step == KEEL_LEVELS_REDEEM) {
		reply = leases_redeem(space, a);
	} else {
		spin_lock(&space->realm_lock);
		reply = take_step(cpu, space, step, a, b);
		spin_unlock(&space->realm_lock);
	}
	space_release(space);
	return realm_refuse(cpu, reply, a, step_and_space);
}
