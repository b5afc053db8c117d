// SPDX-License-Identifier: BSD-3-Clause
/*
 * Updates to translation tables after the lock. Every one goes through update(), with that table
 * locked and nothing else. A table is bound to a level and a half, never to an address.
 */
#include "table.h"

#include "entry.h"
#include "log.h"

#define USER_PAGES FRAME_USER_TABLE(PAGE_LEVEL)

enum keel_status table_link(phys_t table, uint32_t type)
{
	uint32_t *word = frame_word(table);
	uint32_t state = frame_lock(word, FRAME_TYPE, type);

	if (state == FRAME_BUSY)
		return KEEL_NOT_A_TABLE;
	frame_unlock(word, state | FRAME_LINKED);
	return state & FRAME_LINKED ? KEEL_TABLE_IN_USE : KEEL_OK;
}

void table_unlink(phys_t table)
{
	uint32_t *word = frame_word(table);
	uint32_t state = frame_lock(word, FRAME_TYPED | FRAME_LINKED, FRAME_TYPED | FRAME_LINKED);

	if (state == FRAME_BUSY)
		arch_stop("a linked table is not marked as linked", table);
	frame_unlock(word, state & ~FRAME_LINKED);
}

/* May this leaf, in this table, map a frame whose mappings are not counted? */
static NOINLINE enum keel_status check_uncounted(phys_t frame, uint64_t leaf, uint32_t table)
{
	uint32_t state = frame_state(frame);
	enum keel_status status = frame_protection(state);

	/* Either the count is full, or the frame has just left the pool and is not counted. */
	if (frame_is_data(state))
		return KEEL_TOO_MANY_MAPPINGS;
	if (status == KEEL_OK || KEEL_RULE(status) == 1 || (table & FRAME_KERNEL_HALF))
		return status;
	if (state != FRAME_PUBLISHED)
		return KEEL_USER_ACCESS;
	return (leaf & DESC_READ_ONLY) && leaf_is_cached(leaf) ? KEEL_OK : KEEL_CODE_ACCESS;
}

static ALWAYS_INLINE uint64_t leaf_size(uint32_t table)
{
	return level_size(table & FRAME_LEVEL);
}

static ALWAYS_INLINE void put_frames(phys_t first, uint64_t size)
{
	for (uint64_t offset = 0; offset < size; offset += PAGE_SIZE)
		frame_put(first + offset);
}

static ALWAYS_INLINE enum keel_status get_frames(uint64_t leaf, uint32_t table)
{
	phys_t first = desc_address(leaf);

	for (uint64_t offset = 0; offset < leaf_size(table); offset += PAGE_SIZE) {
		if (LIKELY(frame_get(first + offset)))
			continue;

		enum keel_status status = check_uncounted(first + offset, leaf, table);

		if (status != KEEL_OK) {
			put_frames(first, offset);
			return status;
		}
	}
	return KEEL_OK;
}

/* For a live leaf with new permissions: its data frames are counted, so they stay data. */
static ALWAYS_INLINE enum keel_status recheck_frames(uint64_t leaf, uint32_t table)
{
	for (uint64_t offset = 0; offset < leaf_size(table); offset += PAGE_SIZE) {
		phys_t frame = desc_address(leaf) + offset;
		const uint32_t *word = frame_word(frame);

		if (LIKELY(word && frame_is_data(LOAD(word))))
			continue;

		enum keel_status status = check_uncounted(frame, leaf, table);

		if (status != KEEL_OK)
			return status;
	}
	return KEEL_OK;
}

/*
 * The kernel's links stay for good, and so do its leaves for the image, which the lock made sure
 * cover no data. Together they keep every protected address where it is.
 */
static ALWAYS_INLINE bool is_pinned(uint64_t live, uint32_t table)
{
	return (table & FRAME_KERNEL_HALF) &&
	       (desc_is_link(live, table & FRAME_LEVEL) ||
		frame_protection(frame_state(desc_address(live))) != KEEL_OK);
}

static ALWAYS_INLINE enum keel_status make(uint64_t descriptor, uint32_t table)
{
	if (desc_is_link(descriptor, table & FRAME_LEVEL)) {
		if (!link_bits_known(descriptor))
			return KEEL_UNKNOWN_BITS;
		/* One level down in the same half, so no table can reach itself. */
		return table_link(desc_address(descriptor), (table & FRAME_TYPE) + 1);
	}

	enum keel_status status = leaf_check_bits(descriptor, table);

	return status == KEEL_OK ? get_frames(descriptor, table) : status;
}

static ALWAYS_INLINE enum keel_status change(uint64_t live, uint64_t descriptor, uint32_t table)
{
	if (desc_is_link(live, table & FRAME_LEVEL))
		return descriptor == live ? KEEL_OK : KEEL_LIVE_ENTRY;
	if ((live ^ descriptor) & ~DESC_PERMISSIONS)
		return KEEL_LIVE_ENTRY;

	enum keel_status status = leaf_check_bits(descriptor, table);

	return status == KEEL_OK ? recheck_frames(descriptor, table) : status;
}

static ALWAYS_INLINE void release(uint64_t removed, uint32_t table)
{
	if (desc_is_link(removed, table & FRAME_LEVEL))
		table_unlink(desc_address(removed));
	else
		put_frames(desc_address(removed), leaf_size(table));
}

/* An invalid descriptor may hold anything: Linux keeps swap entries there. */
static ALWAYS_INLINE enum keel_status update(uint64_t *slot, uint64_t descriptor, uint32_t table)
{
	uint64_t old = LOAD(slot);
	enum keel_status status = KEEL_OK;

	if (table & FRAME_FIXED)
		return KEEL_PINNED_ENTRY;
	if (!(old & DESC_VALID)) {
		if (descriptor & DESC_VALID)
			status = make(descriptor, table);
	} else if (is_pinned(old, table)) {
		status = KEEL_PINNED_ENTRY;
	} else if (descriptor & DESC_VALID) {
		status = change(old, descriptor, table);
	} else {
		STORE(slot, descriptor);
		release(old, table);
		return KEEL_OK;
	}
	if (LIKELY(status == KEEL_OK))
		STORE(slot, descriptor);
	return status;
}

static NOINLINE enum keel_status update_any(uint64_t *slot, uint64_t descriptor, uint32_t table)
{
	return update(slot, descriptor, table);
}

/* The same check either way: with a constant type the compiler drops the cases that can't be. */
static ALWAYS_INLINE enum keel_status apply(uint64_t *slot, uint64_t descriptor, uint32_t table)
{
	if (LIKELY((table & ~FRAME_LINKED) == USER_PAGES))
		return update(slot, descriptor, USER_PAGES);
	return update_any(slot, descriptor, table);
}

static ALWAYS_INLINE uint32_t lock_table(uint32_t *word)
{
	return frame_lock(word, FRAME_TABLE, FRAME_TABLE);
}

static COLD struct reply refuse_table(struct cpu *cpu, phys_t address)
{
	return refuse(cpu, KEEL_NOT_A_TABLE, address, 0, 0);
}

/* Unlocks the table, and reports how many entries were done before this one. */
static COLD struct reply refuse_entry(struct cpu *cpu, enum keel_status status, phys_t slot,
				      uint64_t descriptor, uint64_t done)
{
	uint64_t old = LOAD((uint64_t *)arch_memory(slot));
	uint32_t *word = frame_word(slot);

	frame_unlock(word, LOAD(word) & ~FRAME_BUSY);

	struct reply reply = refuse(cpu, status, slot, old, descriptor);

	reply.value = (uintptr_t)done;
	return reply;
}

NOINLINE struct reply table_set_entry(struct cpu *cpu, phys_t slot, uint64_t descriptor)
{
	if (slot % sizeof(uint64_t))
		return refuse(cpu, KEEL_BAD_ARGUMENT, slot, 0, descriptor);

	uint32_t *word = frame_word(slot);
	uint32_t table = lock_table(word);

	if (table == FRAME_BUSY)
		return refuse_table(cpu, slot);

	enum keel_status status = apply(arch_memory(slot), descriptor, table);

	if (status != KEEL_OK)
		return refuse_entry(cpu, status, slot, descriptor, 0);
	frame_unlock(word, table);
	return reply_ok(0);
}

/* Data can join the pool while it is read, which is harmless; it never becomes unreadable. */
static bool list_is_readable(phys_t list)
{
	const uint32_t *first = frame_word(list);

	_Static_assert(KEEL_LIST_SIZE == 2 * PAGE_SIZE, "a list is two frames");
	return list % KEEL_LIST_SIZE == 0 && first && frame_word(list + PAGE_SIZE) &&
	       frame_is_data(LOAD(first) | LOAD(first + 1));
}

NOINLINE struct reply table_set_entries(struct cpu *cpu, phys_t base, phys_t list, uint64_t count)
{
	if (base % PAGE_SIZE || count > KEEL_UPDATES_MAX || !list_is_readable(list))
		return refuse(cpu, KEEL_BAD_ARGUMENT, base, list, count);

	const struct keel_update *updates = arch_memory(list);
	uint32_t *word = frame_word(base);
	uint32_t table = lock_table(word);

	if (table == FRAME_BUSY)
		return refuse_table(cpu, base);
	for (uint64_t i = 0; i < count; i++) {
		/* Another CPU can rewrite the list, so each word is read once. */
		phys_t slot = base + (LOAD(&updates[i].offset) & (PAGE_SIZE - sizeof(uint64_t)));
		uint64_t descriptor = LOAD(&updates[i].descriptor);
		enum keel_status status = apply(arch_memory(slot), descriptor, table);

		if (status != KEEL_OK)
			return refuse_entry(cpu, status, slot, descriptor, i);
	}
	frame_unlock(word, table);
	return reply_ok((uintptr_t)count);
}

NOINLINE struct reply table_clear_entries(struct cpu *cpu, phys_t first, uint64_t count)
{
	if (first % sizeof(uint64_t) || count > TABLE_SLOTS - first % PAGE_SIZE / sizeof(uint64_t))
		return refuse(cpu, KEEL_BAD_ARGUMENT, first, 0, count);

	uint32_t *word = frame_word(first);
	uint32_t table = lock_table(word);

	if (table == FRAME_BUSY)
		return refuse_table(cpu, first);
	for (uint64_t i = 0; i < count; i++) {
		phys_t slot = first + i * sizeof(uint64_t);
		enum keel_status status = apply(arch_memory(slot), 0, table);

		if (status != KEEL_OK)
			return refuse_entry(cpu, status, slot, 0, i);
	}
	frame_unlock(word, table);
	return reply_ok((uintptr_t)count);
}
