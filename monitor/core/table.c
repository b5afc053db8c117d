// SPDX-License-Identifier: BSD-3-Clause
/*
 * Updates to translation tables after the lock. Each is judged with that table locked and
 * nothing else. A table is bound to a level and a half, never to an address.
 */
#include "table.h"

#include "entry.h"
#include "log.h"
#include "services.h"

#define USER_PAGES (FRAME_USER_TABLE(PAGE_LEVEL) | FRAME_LINKED)

/* A batch goes by strides of this many entries, with no test of the count within one. */
#define STRIDE 4U
#define EACH_IN_STRIDE(i) _Pragma("GCC unroll 4") for (size_t i = 0; (i) < STRIDE; (i)++)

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
static enum keel_status check_uncounted(phys_t frame, uint64_t leaf, uint32_t table)
{
	uint32_t state = frame_state(frame);
	enum keel_status status = frame_protection(state);

	/* Either the count is full, or the frame has just left the pool and is not counted. */
	if (frame_is_data(state))
		return KEEL_TOO_MANY_MAPPINGS;
	if (status == KEEL_OK || KEEL_RULE(status) == 1 || state == FRAME_SEALED ||
	    (table & FRAME_KERNEL_HALF))
		return status;
	if (!frame_is_published(state))
		return KEEL_USER_ACCESS;
	return (leaf & DESC_READ_ONLY) && leaf_is_cached(leaf) ? KEEL_OK : status;
}

static uint64_t leaf_size(uint32_t table)
{
	return level_size(table & FRAME_LEVEL);
}

static void put_frames(phys_t first, uint64_t size)
{
	for (uint64_t offset = 0; offset < size; offset += PAGE_SIZE)
		frame_put(frame_word(first + offset));
}

static enum keel_status get_frames(uint64_t leaf, uint32_t table)
{
	phys_t first = desc_address(leaf);

	for (uint64_t offset = 0; offset < leaf_size(table); offset += PAGE_SIZE) {
		if (LIKELY(frame_get(frame_word(first + offset))))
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
static enum keel_status recheck_frames(uint64_t leaf, uint32_t table)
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
static bool is_pinned(uint64_t live, uint32_t table)
{
	return (table & FRAME_KERNEL_HALF) &&
	       (desc_is_link(live, table & FRAME_LEVEL) ||
		frame_protection(frame_state(desc_address(live))) != KEEL_OK);
}

static enum keel_status make(uint64_t descriptor, uint32_t table)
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

static enum keel_status change(uint64_t live, uint64_t descriptor, uint32_t table)
{
	if (desc_is_link(live, table & FRAME_LEVEL))
		return descriptor == live ? KEEL_OK : KEEL_LIVE_ENTRY;
	if ((live ^ descriptor) & ~DESC_PERMISSIONS)
		return KEEL_LIVE_ENTRY;

	enum keel_status status = leaf_check_bits(descriptor, table);

	return status == KEEL_OK ? recheck_frames(descriptor, table) : status;
}

static void release(uint64_t removed, uint32_t table)
{
	if (desc_is_link(removed, table & FRAME_LEVEL))
		table_unlink(desc_address(removed));
	else
		put_frames(desc_address(removed), leaf_size(table));
}

/*
 * With 32-bit addresses one table holds both the linear map's blocks and vmalloc's links, so it
 * takes new links. It takes no leaf, but one that breaks a rule is refused under that rule.
 */
static COLD enum keel_status why_fixed(uint64_t old, uint64_t leaf, uint32_t table)
{
	if ((old & DESC_VALID) || !(leaf & DESC_VALID))
		return KEEL_PINNED_ENTRY;

	enum keel_status status = leaf_check_bits(leaf, table);

	if (status == KEEL_OK)
		status = recheck_frames(leaf, table);
	return status == KEEL_OK ? KEEL_PINNED_ENTRY : status;
}

static void store(uint64_t *slot, uint64_t descriptor, uint32_t table)
{
	STORE(slot, descriptor);
	if (table & FRAME_WATCHED)
		services_entry_changed(slot, table);
}

/* An invalid descriptor may hold anything: Linux keeps swap entries there. */
static enum keel_status update(uint64_t *slot, uint64_t descriptor, uint32_t table)
{
	uint64_t old = LOAD(slot);
	enum keel_status status = KEEL_OK;

	if ((table & FRAME_FIXED) &&
	    ((old & DESC_VALID) || !desc_is_link(descriptor, table & FRAME_LEVEL)))
		return why_fixed(old, descriptor, table);
	if ((table & FRAME_WATCHED) && services_entry_is_pinned(slot, table))
		return KEEL_SEALED_RANGE;
	if (!(old & DESC_VALID)) {
		if (descriptor & DESC_VALID)
			status = make(descriptor, table);
	} else if (is_pinned(old, table)) {
		status = KEEL_PINNED_ENTRY;
	} else if (descriptor & DESC_VALID) {
		status = change(old, descriptor, table);
	} else {
		store(slot, descriptor, table);
		release(old, table);
		return KEEL_OK;
	}
	if (LIKELY(status == KEEL_OK))
		store(slot, descriptor, table);
	return status;
}

/*
 * The common case of update(), for loops that call nothing: a page of plain data in a user table.
 * False, with nothing changed, leaves the entry to update().
 */
static ALWAYS_INLINE bool update_user_page(struct frame_table frames, uint64_t *slot,
					   uint64_t descriptor)
{
	uint64_t old = LOAD(slot);

	if (!is_plain_user_page(descriptor)) {
		if (desc_is_valid(descriptor))
			return false;
		STORE(slot, descriptor);
		if (desc_is_valid(old))
			frame_put(frame_word_in(frames, desc_address(old)));
		return true;
	}

	uint32_t *word = frame_word_in(frames, desc_address(descriptor));

	if (LIKELY(!desc_is_valid(old))) {
		if (!frame_get(word))
			return false;
	} else if (((old ^ descriptor) & ~DESC_PERMISSIONS) || !word ||
		   !frame_is_data(LOAD(word))) {
		return false;
	}
	STORE(slot, descriptor);
	return true;
}

/* Never waits: a table that is busy, or is anything else, is left to the full path. */
static ALWAYS_INLINE bool try_lock_user_pages(uint32_t *word)
{
	return word && swap_if(word, USER_PAGES, USER_PAGES | FRAME_BUSY);
}

static ALWAYS_INLINE size_t listed_index(const struct keel_update *item)
{
	/* Another CPU can rewrite the list, so each word is read once for each attempt. */
	return (size_t)LOAD(&item->offset) / sizeof(uint64_t) % TABLE_SLOTS;
}

/*
 * The full path for a batch, from entry `done` on. Without a list it takes consecutive slots, and
 * inverts the bits `flip` in each, or clears each if there are none. A refusal reports how many
 * entries came before it.
 */
static NOINLINE struct reply finish(struct cpu *cpu, phys_t address, const struct keel_update *list,
				    uint64_t count, uint64_t done, uint64_t flip)
{
	uint32_t *word = frame_word(address);
	uint32_t table = frame_lock(word, FRAME_TABLE, FRAME_TABLE);
	struct reply reply = reply_ok(0);

	if (table == FRAME_BUSY) {
		reply = refuse(cpu, KEEL_NOT_A_TABLE, address, 0, 0);
		return (struct reply){reply.status, done};
	}
	for (; done < count; done++) {
		phys_t slot =
			address + (list ? listed_index(&list[done]) : done) * sizeof(uint64_t);
		uint64_t *entry = arch_memory(slot);
		uint64_t unlisted = flip ? LOAD(entry) ^ flip : 0;
		uint64_t descriptor = list ? LOAD(&list[done].descriptor) : unlisted;
		enum keel_status status = update(entry, descriptor, table);

		if (status != KEEL_OK) {
			reply = refuse(cpu, status, slot, LOAD(entry), descriptor);
			break;
		}
	}
	frame_unlock(word, table);
	return (struct reply){reply.status, done};
}

static NOINLINE struct reply set_any_entry(struct cpu *cpu, phys_t slot, uint64_t descriptor)
{
	uint32_t *word = frame_word(slot);
	uint32_t table = frame_lock(word, FRAME_TABLE, FRAME_TABLE);

	if (table == FRAME_BUSY)
		return refuse(cpu, KEEL_NOT_A_TABLE, slot, 0, 0);

	uint64_t *entry = arch_memory(slot);
	uint64_t old = LOAD(entry);
	enum keel_status status = update(entry, descriptor, table);

	frame_unlock(word, table);
	return status == KEEL_OK ? reply_ok(0) : refuse(cpu, status, slot, old, descriptor);
}

HOT_CALL struct reply table_set_entry(struct cpu *cpu, phys_t slot, uint64_t descriptor)
{
	struct frame_table frames = frame_table();
	uint32_t *word = frame_word_in(frames, slot);

	if (slot % sizeof(uint64_t))
		return refuse(cpu, KEEL_BAD_ARGUMENT, slot, 0, descriptor);
	if (LIKELY(try_lock_user_pages(word))) {
		bool done = update_user_page(frames, arch_memory(slot), descriptor);

		frame_unlock(word, USER_PAGES);
		if (LIKELY(done))
			return reply_ok(0);
	}
	return set_any_entry(cpu, slot, descriptor);
}

/* Data can join the pool while it is read, which is harmless; it never becomes unreadable. */
static ALWAYS_INLINE bool list_is_readable(struct frame_table frames, phys_t list)
{
	const uint32_t *first = frame_word_in(frames, list);

	_Static_assert(KEEL_LIST_SIZE == 2 * PAGE_SIZE, "a list is two frames");
	return list % KEEL_LIST_SIZE == 0 && first && frame_word_in(frames, list + PAGE_SIZE) &&
	       frame_is_data(LOAD(first) | LOAD(first + 1));
}

static ALWAYS_INLINE bool set_user_page(struct frame_table frames, uint64_t *table,
					const struct keel_update *item)
{
	return LIKELY(
		update_user_page(frames, &table[listed_index(item)], LOAD(&item->descriptor)));
}

/* Returns the first item that needs the full path, or else the end. */
static ALWAYS_INLINE const struct keel_update *set_user_pages(struct frame_table frames,
							      uint64_t *table,
							      const struct keel_update *next,
							      size_t count)
{
	const struct keel_update *end = next + count;

	for (; next != end - count % STRIDE; next += STRIDE) {
		EACH_IN_STRIDE(i) {
			if (!set_user_page(frames, table, &next[i]))
				return &next[i];
		}
	}
	while (next != end && set_user_page(frames, table, next))
		next++;
	return next;
}

HOT_CALL struct reply table_set_entries(struct cpu *cpu, phys_t base, phys_t list, uint64_t count)
{
	struct frame_table frames = frame_table();
	uint32_t *word = frame_word_in(frames, base);

	if (base % PAGE_SIZE || count > KEEL_UPDATES_MAX || !list_is_readable(frames, list))
		return refuse(cpu, KEEL_BAD_ARGUMENT, base, list, count);

	const struct keel_update *first = arch_memory(list);
	const struct keel_update *next = first;

	if (LIKELY(try_lock_user_pages(word))) {
		next = set_user_pages(frames, arch_memory(base), first, (size_t)count);
		frame_unlock(word, USER_PAGES);
		if (LIKELY(next == first + count))
			return reply_ok(count);
	}
	return finish(cpu, base, first, count, (uint64_t)(next - first), 0);
}

static ALWAYS_INLINE bool is_run_in_one_table(phys_t first, uint64_t count)
{
	return first % sizeof(uint64_t) == 0 &&
	       count <= TABLE_SLOTS - first % PAGE_SIZE / sizeof(uint64_t);
}

HOT_CALL struct reply table_clear_entries(struct cpu *cpu, phys_t first, uint64_t count)
{
	struct frame_table frames = frame_table();
	uint32_t *word = frame_word_in(frames, first);

	if (!is_run_in_one_table(first, count))
		return refuse(cpu, KEEL_BAD_ARGUMENT, first, 0, count);
	if (!try_lock_user_pages(word))
		return finish(cpu, first, NULL, count, 0, 0);

	uint64_t *next = arch_memory(first);
	const uint64_t *end = next + count;

	/* Clearing a user page cannot fail. */
	for (; next != end - count % STRIDE; next += STRIDE) {
		EACH_IN_STRIDE(i)
			update_user_page(frames, &next[i], 0);
	}
	for (; next != end; next++)
		update_user_page(frames, next, 0);
	frame_unlock(word, USER_PAGES);
	return reply_ok(count);
}

/* Whatever a user page maps, it may map read-only. Only data is sure to allow more. */
static ALWAYS_INLINE bool flip_user_page(struct frame_table frames, uint64_t *slot, uint64_t bits)
{
	uint64_t descriptor = LOAD(slot) ^ bits;

	if (!(descriptor & DESC_READ_ONLY)) {
		const uint32_t *word = frame_word_in(frames, desc_address(descriptor));

		if (!word || !frame_is_data(LOAD(word)))
			return false;
	}
	STORE(slot, descriptor);
	return true;
}

/* Returns the first slot that needs the full path, or else the end. */
static ALWAYS_INLINE uint64_t *flip_user_pages(struct frame_table frames, uint64_t *next,
					       size_t count, uint64_t bits)
{
	const uint64_t *end = next + count;

	for (; next != end - count % STRIDE; next += STRIDE) {
		EACH_IN_STRIDE(i) {
			if (!LIKELY(flip_user_page(frames, &next[i], bits)))
				return &next[i];
		}
	}
	while (next != end && LIKELY(flip_user_page(frames, next, bits)))
		next++;
	return next;
}

HOT_CALL struct reply table_flip_entries(struct cpu *cpu, phys_t first, uint64_t count,
					 uint64_t bits)
{
	struct frame_table frames = frame_table();
	uint32_t *word = frame_word_in(frames, first);
	size_t done = 0;

	if (!is_run_in_one_table(first, count) || !bits ||
	    (bits & ~(DESC_PERMISSIONS & ~DESC_KERNEL_NO_EXEC)))
		return refuse(cpu, KEEL_BAD_ARGUMENT, first, bits, count);
	if (try_lock_user_pages(word)) {
		uint64_t *slots = arch_memory(first);

		done = (size_t)(flip_user_pages(frames, slots, (size_t)count, bits) - slots);
		frame_unlock(word, USER_PAGES);
		if (LIKELY(done == count))
			return reply_ok(count);
	}
	return finish(cpu, first, NULL, count, done, bits);
}
