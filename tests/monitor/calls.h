/* SPDX-License-Identifier: BSD-3-Clause */
/* The tests' way into the monitor. Every call goes through the real dispatcher, and is watched. */
#ifndef TESTS_CALLS_H
#define TESTS_CALLS_H

#include "host.h"
#include "layout.h"
#include "test.h"

/* Chooses the CPU that makes the calls which follow. */
void on_cpu(unsigned int index);

/*
 * Fails the test unless a refusal is logged once and changes nothing, and unless, after the lock,
 * both the oracle and the monitor's own audit are content with what the call leaves.
 */
struct reply call(uintptr_t number, uint64_t a, uint64_t b, uint64_t c);

/* The same for firmware. The status is that of the refusal logged, the value the first result. */
struct reply call_firmware(uintptr_t function, uintptr_t a, uintptr_t b, uintptr_t c);

/* Whether both leave out the audit and the search for changes, which take most of their time. */
void watch_lightly(bool light);

/* With no checks: for long loops, and for a call in the middle of another CPU's. */
struct reply call_unwatched(unsigned int cpu, uintptr_t number, uint64_t a, uint64_t b);

uint64_t expect_ok(struct reply reply, const char *text, const char *file, int line);
#define OK(reply) expect_ok(reply, #reply, __FILE__, __LINE__)
#define REFUSED(expected, reply) EXPECT_EQ((reply).status, expected)

/* Fails the test unless the action stops the machine for a reason that holds these words. */
void expect_stop(void (*action)(void), const char *words);

const struct keel_log *shared_log(void);
const struct keel_refusal *last_refusal(void);

/* Physical memory, behind the MMU's back. */
uint64_t peek(phys_t address);
void poke(phys_t address, uint64_t value);

/* The frame table's word for a frame. */
uint32_t *word_of(phys_t frame);

#define SLOT(table, index) ((table) + UINT64_C(8) * (index))

static inline uint64_t leaf(phys_t frame, unsigned int level, uint64_t attributes)
{
	return frame | attributes | (level == 3 ? MMU_PAGE : MMU_BLOCK);
}

static inline uint64_t page(phys_t frame, uint64_t attributes)
{
	return leaf(frame, 3, attributes);
}

static inline uint64_t block(phys_t frame, uint64_t attributes)
{
	return leaf(frame, 2, attributes);
}

static inline uint64_t link_to(phys_t table)
{
	return table | MMU_TABLE;
}

static inline void put_update(phys_t list, size_t index, uint64_t offset, uint64_t descriptor)
{
	poke(list + index * sizeof(struct keel_update), offset);
	poke(list + index * sizeof(struct keel_update) + sizeof(offset), descriptor);
}

#define set_entry(slot, descriptor) call(KEEL_CALL_SET_ENTRY, slot, descriptor, 0)
#define set_entries(table, list, count) call(KEEL_CALL_SET_ENTRIES, table, list, count)
#define clear_entries(slot, count) call(KEEL_CALL_CLEAR_ENTRIES, slot, count, 0)
#define flip_entries(slot, count, bits) call(KEEL_CALL_FLIP_ENTRIES, slot, count, bits)
#define switch_space(space) call(KEEL_CALL_SWITCH_SPACE, space, 0, 0)
#define create_space(root) call(KEEL_CALL_CREATE_SPACE, root, 0, 0)
#define destroy_space(space) call(KEEL_CALL_DESTROY_SPACE, space, 0, 0)
#define retype(frame, kind) call(KEEL_CALL_RETYPE_TABLE, frame, kind, 0)
#define grow(first, count) call(KEEL_CALL_GROW_POOL, first, count, 0)
#define shrink(first, count) call(KEEL_CALL_SHRINK_POOL, first, count, 0)
#define split(frame) call(KEEL_CALL_SPLIT_BLOCK, frame, 0, 0)
#define read_counter(counter) call(KEEL_CALL_READ_COUNTER, counter, 0, 0)

#endif
