// SPDX-License-Identifier: BSD-3-Clause
/* The lock: adopts the tables that the kernel built for itself. Its other CPUs stand still. */
#include "lock.h"

#include "entry.h"
#include "space.h"
#include "walk.h"

COLD struct reply seal_registers(struct cpu *cpu, uint64_t text_address, uint64_t linear_offset)
{
	require(!(~text_address & KERNEL_HALF) && text_address % PAGE_SIZE == 0,
		"kernel text is not in the kernel's half", text_address);
	require(linear_offset % BLOCK_SIZE == 0, "the linear map is not block aligned",
		linear_offset);
	monitor.kernel.image_offset = text_address - monitor.kernel.text.start;
	monitor.kernel.linear_offset = linear_offset;
	monitor.phase = PHASE_SEALED;
	arch_seal_registers(cpu);
	return space_switch(cpu, KEEL_SPACE_EMPTY); /* whatever the kernel had in TTBR0 */
}

static void mark_image(void)
{
	const struct kernel *kernel = &monitor.kernel;
	const uint64_t *empty_root = arch_memory(kernel->empty_root);

	for (phys_t frame = kernel->text.start; frame < kernel->rodata.end; frame += PAGE_SIZE)
		require(frame_state(frame) == 0, "the kernel's image is not in free RAM", frame);
	frames_mark(kernel->text, FRAME_TEXT);
	frames_mark(kernel->rodata, FRAME_RODATA);
	frames_mark(kernel->published, FRAME_PUBLISHED);
	for (size_t i = 0; i < TABLE_SLOTS; i++)
		require(empty_root[i] == 0, "the empty root is not empty", empty_root[i]);
}

/* The kernel's first tables lie in its read-only data, and the rest in the declared pool. */
static void adopt_table(phys_t table, unsigned int level)
{
	uint32_t state = frame_state(table);
	bool in_image = state == FRAME_RODATA && table != monitor.kernel.empty_root &&
			!range_holds(monitor.kernel.shared, table) &&
			!range_holds(monitor.kernel.service_pages, table);

	require(state == FRAME_FREE || in_image, "a table is outside the pool, or linked twice",
		table);
	*frame_word(table) = FRAME_KERNEL_TABLE(level) | FRAME_LINKED;
}

static void adopt_tables(void)
{
	adopt_table(monitor.kernel.root, ROOT_LEVEL);
	for (struct walk walk = walk_start(monitor.kernel.root, BLOCK_LEVEL); walk_next(&walk);) {
		if (!desc_is_link(*walk.slot, walk.level))
			continue;
		require(link_bits_known(*walk.slot), "a link has unknown bits", *walk.slot);
		adopt_table(desc_address(*walk.slot), walk.level + 1);
	}
}

/* Every frame of RAM passes through here, so the words go in pairs. A false answer is safe. */
static bool block_is_data(const uint32_t *words)
{
	typedef uint64_t __attribute__((may_alias)) pair;
	/* If RAM starts at an odd frame, the pairs start a word early and end a word short. */
	const pair *next = (const pair *)(words - (words - monitor.frames) % 2);
	uint64_t states = words[TABLE_SLOTS - 1];

	for (const pair *end = next + TABLE_SLOTS / 2; next != end; next += 32) {
#pragma GCC unroll 32
		for (size_t i = 0; i < 32; i++)
			states |= next[i];
	}
	return frame_is_data((uint32_t)(states | states >> 32));
}

/* Most leaves map only data or only devices, which this tells quickly. */
static bool is_plainly_unprotected(struct range frames)
{
	const uint32_t *first = frame_word(frames.start);
	const uint32_t *last = frame_word(frames.end - 1);

	if (!first || !last)
		return !first && !last && !ranges_find(&monitor.denied, frames);
	if (frames.end - frames.start < BLOCK_SIZE) /* a run of pages, all in one state */
		return frame_is_data(*first);
	return block_is_data(first);
}

/* A leaf is pinned, or made read-only, as a whole, so it may not mix the two sorts of frame. */
static bool is_protected(struct range frames)
{
	uint64_t protected_bytes = 0;

	if (is_plainly_unprotected(frames))
		return false;
	for (phys_t frame = frames.start; frame < frames.end; frame += PAGE_SIZE) {
		enum keel_status status = frame_protection(frame_state(frame));

		require(KEEL_RULE(status) != 1, "the kernel maps memory that is out of its reach",
			frame);
		if (status != KEEL_OK)
			protected_bytes += PAGE_SIZE;
	}
	require(protected_bytes == 0 || protected_bytes == frames.end - frames.start,
		"a block holds both protected and ordinary frames", frames.start);
	return protected_bytes != 0;
}

static bool lies_within(struct range inner, phys_t start, phys_t end)
{
	return inner.start >= start && inner.end <= end;
}

static uint32_t state_in_ram(phys_t frame)
{
	const uint32_t *word = frame_word(frame);

	return word ? *word : FRAME_DEVICE;
}

/* Pages that follow on, with the same attributes and frames in one state, are judged as one. */
static size_t run_length(const struct walk *walk)
{
	const uint64_t *leaves = walk->slot;
	phys_t first = desc_address(leaves[0]);
	uint32_t state = state_in_ram(first);
	size_t room = TABLE_SLOTS - slot_index(walk->address, PAGE_LEVEL);
	size_t length = 1;

	while (walk->level == PAGE_LEVEL && length < room &&
	       desc_address(leaves[length]) == first + length * PAGE_SIZE &&
	       !((leaves[length] ^ leaves[0]) & ~DESC_ADDRESS) &&
	       state_in_ram(desc_address(leaves[length])) == state)
		length++;
	return length;
}

/* Returns how much of the protected image the leaves map at their proper address. */
static uint64_t adopt_leaves(const struct walk *walk, size_t count)
{
	const struct kernel *kernel = &monitor.kernel;
	uint64_t leaf = *walk->slot;
	uint64_t address = KERNEL_HALF | walk->address;
	uint64_t size = count * level_size(walk->level);
	struct range frames = {desc_address(leaf), desc_address(leaf) + size};
	bool linear = address - frames.start == kernel->linear_offset;
	bool image = address - frames.start == kernel->image_offset &&
		     lies_within(frames, kernel->text.start, kernel->rodata.end);
	bool text = image && frames.end <= kernel->text.end;
	enum keel_status status = leaf_check_bits(text ? leaf | KERNEL_LEAF_NO_EXEC : leaf,
						  FRAME_KERNEL_TABLE(walk->level));

	require(status != KEEL_NEW_CODE, "executable memory outside the kernel's text", address);
	require(status == KEEL_OK, "a kernel mapping has bits that are not allowed", address);
	/* Any frame of the linear map may join the pool, and would keep this memory type. */
	if (linear || image)
		require(leaf_is_cached(leaf), "RAM is mapped with another memory type", address);
	if (linear)
		*frame_word(walk->table) |= FRAME_FIXED;

	if (is_protected(frames)) {
		require(linear || image, "a protected frame has an alias", address);
		for (size_t i = 0; i < count; i++)
			STORE(&walk->slot[i], walk->slot[i] | DESC_READ_ONLY);
	} else if (!linear) {
		/* Nothing else can have mapped these yet, so no count is full. */
		for (phys_t frame = frames.start; frame < frames.end; frame += PAGE_SIZE)
			frame_get(frame_word(frame));
	}
	return image ? size : 0;
}

NOINLINE struct reply lock_kernel(struct cpu *cpu)
{
	const struct kernel *kernel = &monitor.kernel;
	uint64_t image_mapped = 0;

	mark_image();
	adopt_tables();
	if (!check_enabled(KEEL_CHECK_LOG))
		frames_mark(kernel->shared, 0);
	for (struct walk walk = walk_start(kernel->root, PAGE_LEVEL); walk_next(&walk);) {
		if (desc_is_link(*walk.slot, walk.level))
			continue;

		size_t count = run_length(&walk);

		image_mapped += adopt_leaves(&walk, count);
		walk_skip(&walk, count - 1);
	}
	require(image_mapped == kernel->rodata.end - kernel->text.start,
		"part of the kernel's image is not mapped at its address", image_mapped);

	/* No writable or identity mapping from before survives this, so the text is now final. */
	flush_tlb(cpu);
	arch_admit_text();
	monitor.phase = PHASE_LOCKED;
	STORE_RELEASE(&monitor.log->locked, 1);
	return reply_ok(0);
}
