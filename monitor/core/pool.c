// SPDX-License-Identifier: BSD-3-Clause
/*
 * The table pool: frames that the kernel can read and only the monitor can write. The kernel keeps
 * the free lists. An empty table keeps its type there, so reusing it takes no call and no flush.
 */
#include "pool.h"

#include "frame.h"
#include "log.h"

/* The linear map's leaves for some frames within one block. */
struct linear_leaves {
	uint32_t *lock; /* of the table at BLOCK_LEVEL, which also covers any below it */
	uint32_t lock_state;
	uint64_t *slots;
	uint64_t slot_count;
	bool is_block;
};

static bool within_one_block(phys_t first, uint64_t count)
{
	return first % PAGE_SIZE == 0 && count > 0 &&
	       count <= TABLE_SLOTS - slot_index(first, PAGE_LEVEL) && frame_word(first) &&
	       frame_word(first + (count - 1) * PAGE_SIZE);
}

static uint64_t *slot_for(phys_t table, uint64_t address, unsigned int level)
{
	return (uint64_t *)arch_memory(table) + slot_index(address, level);
}

static bool find_leaves(struct linear_leaves *leaves, phys_t table, phys_t first, uint64_t count)
{
	uint64_t address = first + monitor.kernel.linear_offset;
	uint64_t *slot = slot_for(table, address, BLOCK_LEVEL);

	leaves->is_block = !desc_is_link(LOAD(slot), BLOCK_LEVEL);
	if (leaves->is_block) {
		first = align_down(first, BLOCK_SIZE);
		count = 1;
	} else {
		table = desc_address(LOAD(slot));
		slot = slot_for(table, address, PAGE_LEVEL);
	}
	leaves->slots = slot;
	leaves->slot_count = count;
	for (uint64_t i = 0; i < count; i++) {
		uint64_t leaf = LOAD(&slot[i]);

		if (!(leaf & DESC_VALID) || desc_address(leaf) != first + i * PAGE_SIZE)
			return false;
	}
	return frame_state(table) & FRAME_FIXED;
}

/* The kernel's links never change, so the walk down needs no lock. */
static bool lock_leaves(struct linear_leaves *leaves, phys_t first, uint64_t count)
{
	phys_t table = monitor.kernel.root;

	if (!within_one_block(first, count))
		return false;
	for (unsigned int level = ROOT_LEVEL; level < BLOCK_LEVEL; level++) {
		uint64_t link = LOAD(slot_for(table, first + monitor.kernel.linear_offset, level));

		if (!desc_is_link(link, level))
			return false;
		table = desc_address(link);
	}
	leaves->lock = frame_word(table);
	leaves->lock_state = frame_lock(leaves->lock, FRAME_TYPE, FRAME_KERNEL_TABLE(BLOCK_LEVEL));
	if (leaves->lock_state == FRAME_BUSY)
		arch_stop("a kernel table has the wrong type", table);
	if (find_leaves(leaves, table, first, count))
		return true;
	frame_unlock(leaves->lock, leaves->lock_state);
	return false;
}

static void unlock_frames(phys_t first, uint64_t count)
{
	for (uint64_t i = 0; i < count; i++) {
		uint32_t *word = frame_word(first + i * PAGE_SIZE);

		frame_unlock(word, LOAD(word) & ~FRAME_BUSY);
	}
}

/* Locks all of the frames, if all are in the wanted state, or none. */
static bool lock_frames(phys_t first, uint64_t count, uint32_t wanted)
{
	uint32_t mask = wanted == FRAME_FREE ? FRAME_TYPE : ~FRAME_BUSY;

	for (uint64_t i = 0; i < count; i++) {
		if (frame_lock(frame_word(first + i * PAGE_SIZE), mask, wanted) == FRAME_BUSY) {
			unlock_frames(first, i);
			return false;
		}
	}
	return true;
}

/* Turns unmapped data into free frames or the vault's, or free frames into data. */
static enum keel_status convert(struct cpu *cpu, const struct linear_leaves *leaves, phys_t first,
				uint64_t count, uint32_t to)
{
	bool joining = to != 0;

	if (leaves->is_block && count != TABLE_SLOTS)
		return KEEL_BAD_ARGUMENT;
	if (!lock_frames(first, count, joining ? 0 : FRAME_FREE))
		return KEEL_FRAME_IN_USE;
	if (!joining)
		flush_tlb(cpu); /* F3: no walker may hold these once the kernel can write them */
	for (uint64_t i = 0; i < leaves->slot_count; i++) {
		uint64_t writable = LOAD(&leaves->slots[i]) & ~DESC_READ_ONLY;

		STORE(&leaves->slots[i], joining ? writable | DESC_READ_ONLY : writable);
	}
	/* F2: this also drops any mapping that the kernel removed and did not flush. */
	flush_tlb(cpu);
	for (uint64_t i = 0; i < count; i++)
		frame_unlock(frame_word(first + i * PAGE_SIZE), to);
	return KEEL_OK;
}

static enum keel_status convert_range(struct cpu *cpu, phys_t first, uint64_t count, uint32_t to)
{
	struct linear_leaves leaves;

	if (!lock_leaves(&leaves, first, count))
		return KEEL_BAD_ARGUMENT;

	enum keel_status status = convert(cpu, &leaves, first, count, to);

	frame_unlock(leaves.lock, leaves.lock_state);
	return status;
}

enum keel_status pool_give_to_vault(struct cpu *cpu, phys_t block)
{
	return convert_range(cpu, block, TABLE_SLOTS, FRAME_VAULT);
}

static struct reply resize(struct cpu *cpu, phys_t first, uint64_t count, uint32_t to)
{
	enum keel_status status = convert_range(cpu, first, count, to);

	return status == KEEL_OK ? reply_ok(0) : refuse(cpu, status, first, 0, count);
}

NOINLINE struct reply pool_grow(struct cpu *cpu, phys_t first, uint64_t count)
{
	return resize(cpu, first, count, FRAME_FREE);
}

NOINLINE struct reply pool_shrink(struct cpu *cpu, phys_t first, uint64_t count)
{
	return resize(cpu, first, count, 0);
}

NOINLINE struct reply pool_declare(struct cpu *cpu, phys_t first, uint64_t count)
{
	if (!within_one_block(first, count))
		return refuse(cpu, KEEL_BAD_ARGUMENT, first, 0, count);
	if (!lock_frames(first, count, 0))
		return refuse(cpu, KEEL_FRAME_IN_USE, first, 0, count);
	frames_mark((struct range){first, first + count * PAGE_SIZE}, FRAME_FREE);
	return reply_ok(0);
}

/* While the block is broken nothing maps the frame, so it can become the block's own table. */
static void split(struct cpu *cpu, uint64_t *block_slot, phys_t frame)
{
	uint64_t first_page = LOAD(block_slot) | DESC_NOT_BLOCK;
	uint64_t *pages = arch_memory(frame);

	STORE(block_slot, 0);
	flush_tlb(cpu);
	for (uint64_t i = 0; i < TABLE_SLOTS; i++)
		pages[i] = first_page + i * PAGE_SIZE;
	pages[slot_index(frame, PAGE_LEVEL)] |= DESC_READ_ONLY;
	STORE_RELEASE(block_slot, frame | DESC_LINK | DESC_TABLE_NO_EXEC);
	frame_unlock(frame_word(frame),
		     FRAME_KERNEL_TABLE(PAGE_LEVEL) | FRAME_LINKED | FRAME_FIXED);
}

/* Lets single frames join the pool when no whole block is free, and leave one that is in use. */
NOINLINE struct reply pool_split_block(struct cpu *cpu, phys_t frame)
{
	struct linear_leaves leaves;
	enum keel_status status = KEEL_OK;

	if (!lock_leaves(&leaves, frame, 1))
		return refuse(cpu, KEEL_BAD_ARGUMENT, frame, 0, 0);
	if (!leaves.is_block)
		status = KEEL_BAD_ARGUMENT;
	else if (!lock_frames(frame, 1, 0) && !lock_frames(frame, 1, FRAME_FREE))
		status = KEEL_FRAME_IN_USE;
	else
		split(cpu, leaves.slots, frame);
	frame_unlock(leaves.lock, leaves.lock_state);
	return status == KEEL_OK ? reply_ok(0) : refuse(cpu, status, frame, 0, 0);
}

bool pool_table_is_empty(phys_t table)
{
	const uint64_t *slots = arch_memory(table);
	uint64_t bits = 0;

#pragma GCC unroll 16
	for (size_t i = 0; i < TABLE_SLOTS; i++)
		bits |= slots[i];
	return !(bits & DESC_VALID);
}

static bool kind_is_known(uint64_t kind)
{
	return kind == KEEL_TABLE_NONE ||
	       (kind >= KEEL_TABLE_USER(ROOT_LEVEL) && kind <= KEEL_TABLE_USER(PAGE_LEVEL)) ||
	       (kind > KEEL_TABLE_KERNEL(ROOT_LEVEL) && kind <= KEEL_TABLE_KERNEL(PAGE_LEVEL));
}

NOINLINE struct reply pool_retype(struct cpu *cpu, phys_t frame, uint64_t kind)
{
	if (frame % PAGE_SIZE || !kind_is_known(kind))
		return refuse(cpu, KEEL_BAD_ARGUMENT, frame, 0, kind);

	uint32_t *word = frame_word(frame);
	uint32_t state = frame_lock(word, FRAME_TYPE, FRAME_FREE);

	if (state == FRAME_BUSY)
		state = frame_lock(word, FRAME_TABLE, FRAME_TABLE);
	if (state == FRAME_BUSY)
		return refuse(cpu, KEEL_NOT_A_TABLE, frame, 0, kind);
	if (frame_is_table(state) && ((state & FRAME_LINKED) || !pool_table_is_empty(frame))) {
		frame_unlock(word, state);
		return refuse(cpu, KEEL_TABLE_IN_USE, frame, state & 0xff, kind);
	}

	bool stale = state != FRAME_FREE;

	if (kind == KEEL_TABLE_NONE) {
		frame_unlock(word, stale ? FRAME_FREE | FRAME_STALE : FRAME_FREE);
		return reply_ok(0);
	}
	if (stale)
		flush_tlb(cpu); /* F3: a cached link would read pages here as tables */
	arch_zero_frame(frame);
	frame_unlock(word, FRAME_TYPED | (uint32_t)kind);
	return reply_ok(0);
}
