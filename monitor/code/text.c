// SPDX-License-Identifier: BSD-3-Clause
#include "text.h"

#include "entry.h"
#include "log.h"

#define NOWHERE UINT64_MAX
#define CODE_LEAF \
	(LEAF_REQUIRED | DESC_NOT_BLOCK | DESC_ACCESSED | DESC_READ_ONLY | KERNEL_LEAF_ALWAYS)

/* Known by their frames, so that none outlives its code or is usable before it. */
static struct {
	size_t count;
	phys_t words[KEEL_CODE_SITES_MAX];
	uint32_t flips[KEEL_CODE_SITES_MAX]; /* the bits in which the two instructions differ */
} sites;

bool text_take_frame(struct cpu *cpu, phys_t frame)
{
	uint32_t *word = frame % PAGE_SIZE ? NULL : frame_word(frame);
	uint32_t state = frame_lock(word, FRAME_TYPE, FRAME_FREE);

	if (state == FRAME_BUSY)
		return false;
	if (state & FRAME_STALE)
		flush_tlb(cpu); /* F3 */
	arch_zero_frame(frame);
	frame_unlock(word, FRAME_CODE);
	return true;
}

void text_free_frame(phys_t frame)
{
	size_t kept = 0;

	for (size_t i = 0; i < sites.count; i++) {
		if (align_down(sites.words[i], PAGE_SIZE) == frame)
			continue;
		sites.words[kept] = sites.words[i];
		sites.flips[kept++] = sites.flips[i];
	}
	sites.count = kept;
	frame_unlock(frame_word(frame), FRAME_FREE);
}

static uint64_t *slot_in(phys_t table, uint64_t address, unsigned int level)
{
	return (uint64_t *)arch_memory(table) + slot_index(address, level);
}

/* The kernel's links never change, so the answer lasts. */
static phys_t leaf_table(uint64_t address)
{
	phys_t table = monitor.kernel.root;

	if (monitor.phase != PHASE_LOCKED || (~address & KERNEL_HALF) ||
	    address != (uintptr_t)address)
		return NOWHERE;
	for (unsigned int level = ROOT_LEVEL; level < PAGE_LEVEL; level++) {
		uint64_t link = LOAD(slot_in(table, address, level));

		if (!desc_is_link(link, level))
			return NOWHERE;
		table = desc_address(link);
	}
	return table;
}

static phys_t code_at(uint64_t address)
{
	if (range_holds(monitor.kernel.text, address - monitor.kernel.image_offset))
		return address - monitor.kernel.image_offset;

	phys_t table = leaf_table(address);
	uint64_t leaf = table == NOWHERE ? 0 : LOAD(slot_in(table, address, PAGE_LEVEL));

	if (!desc_is_valid(leaf) || (leaf & KERNEL_LEAF_NO_EXEC))
		return NOWHERE;
	return desc_address(leaf) + address % PAGE_SIZE;
}

/* Zero is harmless, as a word and as either half of an instruction. */
static uint32_t word_at(uint64_t address)
{
	phys_t word = code_at(address);

	return word == NOWHERE ? 0 : *(const uint32_t *)arch_memory(word);
}

/* On ARMv7 an instruction can span two words, so the neighbours count, whoever's they are. */
static struct reply scan(struct cpu *cpu, uint64_t address, const uint32_t *words, size_t count)
{
	uint32_t word = word_at(address - WORD_SIZE);

	for (size_t i = 0; i <= count; i++) {
		uint64_t place = address + i * WORD_SIZE;
		uint32_t next = i < count ? words[i] : word_at(place);

		if (!arch_allows_code(word, next) && check_enabled(KEEL_CHECK_SCAN))
			return refuse(cpu, KEEL_FORBIDDEN_INSTRUCTION, place - WORD_SIZE, 0, word);
		word = next;
	}
	return reply_ok(0);
}

/* Replaces the entry for a page outside the linear map, if it is valid or not as expected. */
static bool replace_leaf(struct cpu *cpu, uint64_t address, bool valid, uint64_t leaf)
{
	phys_t table = leaf_table(address);
	uint32_t *word = frame_word(table);
	uint32_t state = frame_lock(word, FRAME_TYPE | FRAME_FIXED, FRAME_KERNEL_TABLE(PAGE_LEVEL));

	if (state == FRAME_BUSY)
		return false;

	uint64_t *slot = slot_in(table, address, PAGE_LEVEL);
	bool expected = desc_is_valid(LOAD(slot)) == valid;

	if (expected) {
		STORE(slot, 0);
		flush_tlb(cpu); /* of the old text, or of data that the kernel had there */
		STORE(slot, leaf);
	}
	frame_unlock(word, state);
	return expected;
}

struct reply text_map(struct cpu *cpu, uint64_t address, phys_t frame)
{
	uint64_t cached = (uint64_t)__builtin_ctz(monitor.kernel.normal_indices);

	/* First, so that the scan reads what no discarded cache line can change. */
	arch_code_changed((struct range){frame, frame + PAGE_SIZE});

	struct reply reply = scan(cpu, address, arch_memory(frame), PAGE_SIZE / WORD_SIZE);

	if (reply.status != KEEL_OK)
		return reply;
	if (!replace_leaf(cpu, address, false, frame | CODE_LEAF | cached << DESC_INDEX_SHIFT))
		return refuse(cpu, KEEL_CODE_MISPLACED, address, 0, frame);
	return reply_ok(0);
}

struct reply text_unmap(struct cpu *cpu, uint64_t address)
{
	phys_t frame = address % PAGE_SIZE ? NOWHERE : code_at(address);

	if (frame_state(frame) != FRAME_CODE || !replace_leaf(cpu, address, true, 0))
		return refuse(cpu, KEEL_BAD_ARGUMENT, address, 0, 0);
	text_free_frame(frame);
	return reply_ok(0);
}

enum keel_status text_add_site(phys_t word, uint32_t other)
{
	if (sites.count == KEEL_CODE_SITES_MAX)
		return KEEL_TOO_MUCH_CODE;
	sites.words[sites.count] = word;
	sites.flips[sites.count++] = *(const uint32_t *)arch_memory(word) ^ other;
	return KEEL_OK;
}

struct reply text_list_site(struct cpu *cpu, uint64_t address, uint64_t other)
{
	phys_t word = address % WORD_SIZE ? NOWHERE : code_at(address);
	enum keel_status status =
		word == NOWHERE ? KEEL_BAD_ARGUMENT : text_add_site(word, (uint32_t)other);

	return status == KEEL_OK ? reply_ok(0) : refuse(cpu, status, address, 0, other);
}

struct reply text_flip_site(struct cpu *cpu, uint64_t address)
{
	phys_t place = code_at(address);
	size_t i = 0;

	while (i < sites.count && sites.words[i] != place)
		i++;
	if (i == sites.count)
		return refuse(cpu, KEEL_NOT_A_SITE, address, 0, 0);

	uint32_t *word = arch_memory(place);
	uint32_t flipped = *word ^ sites.flips[i];
	struct reply reply = scan(cpu, address, &flipped, 1);

	if (reply.status == KEEL_OK) {
		STORE(word, flipped);
		arch_code_changed((struct range){place, place + WORD_SIZE});
	}
	return reply;
}
