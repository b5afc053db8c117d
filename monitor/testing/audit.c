// SPDX-License-Identifier: BSD-3-Clause
/*
 * Test builds only. Takes from the frame table every use that the tables really make, expects
 * nothing to be left, and puts the uses back.
 */
#include "audit.h"

#include "entry.h"
#include "space.h"
#include "walk.h"

#define FRAME_SEEN 0x800U

static struct audit found;

static void expect(bool condition)
{
	if (!condition)
		found.disagreements++;
}

static void visit_link(phys_t table, uint32_t type, bool taking)
{
	uint32_t *word = frame_word(table);
	bool agrees = word && (*word & (FRAME_TYPE | FRAME_LINKED)) == (type | FRAME_LINKED);

	if (taking)
		expect(agrees && !(*word & FRAME_SEEN));
	if (agrees)
		*word = taking ? *word | FRAME_SEEN : *word & ~FRAME_SEEN;
}

static void visit_leaf(uint64_t leaf, uint32_t table, bool counted, bool taking)
{
	bool kernel = table & FRAME_KERNEL_HALF;

	for (uint64_t offset = 0; offset < level_size(table & FRAME_LEVEL); offset += PAGE_SIZE) {
		phys_t frame = desc_address(leaf) + offset;
		uint32_t state = frame_state(frame);

		if (frame_is_data(state) && counted) {
			/* Wraps within the count, so that a shortfall shows and can be undone. */
			*frame_word(frame) = (state + (taking ? FRAME_TYPED - 1 : 1)) % FRAME_TYPED;
		}
		if (!taking)
			continue;
		expect(kernel ? (leaf & KERNEL_LEAF_NO_EXEC) || state == FRAME_TEXT ||
					state == FRAME_CODE
			      : leaf & DESC_KERNEL_NO_EXEC);
		if (frame_protection(state) == KEEL_OK || (state == FRAME_SEALED && !counted))
			continue;
		expect(KEEL_RULE(frame_protection(state)) != 1);
		expect(state != FRAME_SEALED);
		expect((leaf & DESC_READ_ONLY) && leaf_is_cached(leaf));
		expect(kernel ? !(leaf & DESC_USER) : frame_is_published(state));
	}
}

static void visit_tables(bool taking)
{
	const struct kernel *kernel = &monitor.kernel;

	/* Only a walk knows addresses, and so which leaves are the uncounted linear map. */
	for (struct walk walk = walk_start(kernel->root, PAGE_LEVEL); walk_next(&walk);) {
		uint32_t state = frame_state(walk.table);
		uint64_t offset = (KERNEL_HALF | walk.address) - desc_address(*walk.slot);

		if ((state & FRAME_FIXED) && !desc_is_link(*walk.slot, walk.level))
			visit_leaf(*walk.slot, state, offset != kernel->linear_offset, taking);
	}
	/* Tables that no root reaches hold uses too. */
	for (uint64_t i = 0; i < monitor.frame_count; i++) {
		uint32_t state = monitor.frames[i];

		if (!frame_is_table(state))
			continue;

		const uint64_t *slots = arch_memory((monitor.first_frame + i) << PAGE_SHIFT);

		for (size_t slot = 0; slot < TABLE_SLOTS; slot++) {
			if (desc_is_link(slots[slot], state & FRAME_LEVEL))
				visit_link(desc_address(slots[slot]), (state & FRAME_TYPE) + 1,
					   taking);
			else if ((slots[slot] & DESC_VALID) && !(state & FRAME_FIXED))
				visit_leaf(slots[slot], state, true, taking);
		}
	}
	visit_link(kernel->root, FRAME_KERNEL_TABLE(ROOT_LEVEL), taking);
	for (uint32_t asid = 1; asid < monitor.space_count; asid++) {
		if (monitor.spaces[asid].state & SPACE_LIVE)
			visit_link(monitor.spaces[asid].root, FRAME_USER_TABLE(ROOT_LEVEL), taking);
	}
}

static void check_leftovers(void)
{
	for (uint64_t i = 0; i < monitor.frame_count; i++) {
		uint32_t state = monitor.frames[i];
		phys_t frame = (monitor.first_frame + i) << PAGE_SHIFT;
		bool table = frame_is_table(state);
		bool lent = state == FRAME_REALM || state == FRAME_CODE;

		expect(!(state & FRAME_BUSY));
		expect(!frame_is_data(state) || state == 0);
		expect(!table || !(state & FRAME_LINKED) == !(state & FRAME_SEEN));
		if ((table && (state & FRAME_LINKED)) || lent)
			found.live_tables++;
		if (((state & FRAME_TYPE) == FRAME_FREE || table || lent) &&
		    !range_holds(monitor.kernel.rodata, frame))
			found.pool_frames++;
	}
}

static void check_spaces(void)
{
	for (uint32_t asid = 0; asid < monitor.space_count; asid++) {
		const struct space *space = &monitor.spaces[asid];
		uint32_t users = asid == KEEL_SPACE_EMPTY || space->realm;

		for (uint32_t i = 0; i < monitor.cpu_count; i++)
			users += monitor.cpus[i]->space == space;
		expect((space->state & SPACE_USERS) == users && !(space->state & SPACE_CHANGING));
		expect(users == 0 || (space->state & SPACE_LIVE));
		if (asid != KEEL_SPACE_EMPTY && (space->state & SPACE_LIVE))
			found.live_spaces++;
	}
}

struct audit audit_tables(void)
{
	found = (struct audit){0};
	visit_tables(true);
	check_leftovers();
	visit_tables(false);
	check_spaces();
	return found;
}
