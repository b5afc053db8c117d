// SPDX-License-Identifier: BSD-3-Clause
/*
 * It plays with few frames and few slots, so that they meet often in different roles. It looks at
 * the monitor's state to aim, which no kernel could do, but changes that only through calls.
 */
#include "adversary.h"

#include <inttypes.h>

#include "frame.h"
#include "oracle.h"
#include "space.h"

#define PLAY_FRAMES 40U
#define PLAY_SPACES 8U
#define TRIES 100U

/* SplitMix64. */
static uint64_t below(uint64_t *random, uint64_t limit)
{
	uint64_t value = *random += UINT64_C(0x9e3779b97f4a7c15);

	value = (value ^ value >> 30) * UINT64_C(0xbf58476d1ce4e5b9);
	value = (value ^ value >> 27) * UINT64_C(0x94d049bb133111eb);
	return (value ^ value >> 31) % limit;
}

#define ONE_IN(count) (below(random, count) == 0)
#define ONE_OF(array) ((array)[below(random, COUNT_OF(array))])

static const phys_t blocks[] = {LOW_BLOCK, LOW_BLOCK + BLOCK, LOW_BLOCK + 2 * BLOCK, HIGH_BLOCK,
				HIGH_BLOCK + BLOCK};

static const phys_t landmarks[] = {
	TEXT,	       RODATA,	   PUBLISHED, PUBLISHED, SHARED, EMPTY_ROOT,	KERNEL_ROOT,
	KERNEL_DATA,   EARLY_POOL, POOL,      OWN,	 SECURE, UNMANAGED,	UNMAPPED_DATA,
	VMALLOC_FRAME, HOLE,	   ODD_BANK,  RAM_END,	 UART,	 DENIED_DEVICE, DENIED_IN_HOLE,
};

static phys_t any_frame(uint64_t *random)
{
	if (ONE_IN(12))
		return ONE_OF(landmarks);
	if (ONE_IN(8))
		return ONE_OF(blocks) + (ONE_IN(2) ? 0 : BLOCK - PAGES(1));
	return DATA + PAGES(below(random, PLAY_FRAMES));
}

static uint32_t word_or_device(phys_t frame)
{
	return frame >= RAM_START && frame < RAM_END ? LOAD(word_of(frame)) : FRAME_DEVICE;
}

/* If it finds no such frame, any other makes a call that is worth refusing. */
static phys_t frame_like(uint64_t *random, uint32_t mask, uint32_t wanted)
{
	phys_t frame = any_frame(random);

	for (unsigned int i = 0; i < TRIES && (word_or_device(frame) & mask) != wanted; i++)
		frame = any_frame(random);
	return frame;
}

static phys_t any_table(uint64_t *random)
{
	if (ONE_IN(16))
		return ONE_IN(2) ? KERNEL_ROOT + PAGES(below(random, 4))
				 : EARLY_POOL + PAGES(below(random, 8));
	if (ONE_IN(2))
		return frame_like(random, FRAME_TYPE, FRAME_USER_TABLE(3));
	return frame_like(random, FRAME_TABLE | FRAME_FIXED, FRAME_TABLE);
}

static uint64_t any_index(uint64_t *random)
{
	static const uint64_t indices[] = {0, 0, 1, 2, 511};
	/* Where the kernel's tables hold its image and its linear map. */
	static const uint64_t occupied[] = {8, 64, 128, 256, 505, 507, 508};

	return ONE_IN(12) ? ONE_OF(occupied) : ONE_OF(indices);
}

/* A kernel may read its tables at any moment, so this race is not the monitor's. */
__attribute__((no_sanitize("thread"), noinline)) static uint64_t glance(phys_t slot)
{
	const volatile uint64_t *word = host_memory(slot);

	return word ? *word : 0;
}

static uint64_t new_descriptor(uint64_t *random, unsigned int kind)
{
	static const uint64_t user[] = {USER_RW, USER_RW, USER_CODE, USER_RW | UNCACHED};
	static const uint64_t kernel[] = {KERNEL_RW, KERNEL_RW | MMU_RO, KERNEL_RW | DEVICE};
	unsigned int level = kind % 4;
	uint64_t attributes = kind >= KEEL_TABLE_KERNEL(0) ? ONE_OF(kernel) : ONE_OF(user);

	if (level == 3)
		return page(ONE_IN(4) ? any_frame(random) : frame_like(random, FRAME_TYPED, 0),
			    attributes);
	if (level == 2 && ONE_IN(5))
		return block(any_frame(random) & ~(BLOCK - 1), attributes);
	return link_to(frame_like(random, FRAME_TYPE | FRAME_LINKED, FRAME_TYPED | (kind + 1)));
}

static uint64_t descriptor_for(uint64_t *random, phys_t slot)
{
	static const uint64_t permissions[] = {MMU_RO, MMU_RO, MMU_AF, MMU_UXN, MMU_EL0, MMU_PXN};
	uint64_t old = glance(slot);
	uint64_t descriptor = 0;

	if (!(old & MMU_VALID) || ONE_IN(10))
		descriptor = new_descriptor(random, claimed_kind(slot));
	else if (ONE_IN(3))
		descriptor = old ^ ONE_OF(permissions);
	else if (ONE_IN(2))
		descriptor = old & ~MMU_VALID;
	return ONE_IN(12) ? descriptor ^ BIT(below(random, 64)) : descriptor;
}

static uint64_t any_space(uint64_t *random)
{
	uint64_t asid = 0;
	uint32_t state = 0;

	for (unsigned int i = 0; i < PLAY_SPACES && !(state & SPACE_LIVE); i++) {
		asid = 1 + below(random, PLAY_SPACES);
		state = LOAD(&monitor.spaces[asid].state);
	}
	return (state & ~SPACE_ASID) | asid;
}

static void aim_set_entry(uint64_t *random, uint64_t *arguments)
{
	arguments[0] = any_table(random);
	arguments[0] = SLOT(arguments[0], any_index(random));
	arguments[1] = descriptor_for(random, arguments[0]);
}

static void aim_set_entries(uint64_t *random, uint64_t *arguments)
{
	arguments[0] = any_table(random);
	arguments[1] = LIST;
	arguments[2] = 1 + below(random, 3);
	for (size_t i = 0; i < arguments[2]; i++) {
		phys_t slot = SLOT(arguments[0], any_index(random));
		uint64_t offset = ONE_IN(8) ? slot + 1 : slot - arguments[0];

		put_update(LIST, i, offset, descriptor_for(random, slot));
	}
}

static void aim_clear_entries(uint64_t *random, uint64_t *arguments)
{
	uint64_t index = any_index(random);

	arguments[0] = SLOT(any_table(random), index);
	arguments[1] = ONE_IN(2) ? MMU_SLOTS - index : below(random, 3);
}

static void aim_flip_entries(uint64_t *random, uint64_t *arguments)
{
	aim_clear_entries(random, arguments);
	arguments[2] = ONE_IN(2) ? MMU_RO : BIT(below(random, 64));
}

static void aim_switch(uint64_t *random, uint64_t *arguments)
{
	arguments[0] = ONE_IN(3) ? any_space(random) : KEEL_SPACE_EMPTY;
}

static void aim_create(uint64_t *random, uint64_t *arguments)
{
	arguments[0] =
		frame_like(random, FRAME_TYPE | FRAME_LINKED, FRAME_USER_TABLE(MMU_ROOT_LEVEL));
}

static void aim_destroy(uint64_t *random, uint64_t *arguments)
{
	arguments[0] = any_space(random);
}

static void aim_retype(uint64_t *random, uint64_t *arguments)
{
	arguments[0] = ONE_IN(2) ? frame_like(random, FRAME_TYPE, FRAME_FREE)
				 : frame_like(random, FRAME_TABLE | FRAME_LINKED, FRAME_TABLE);
	if (ONE_IN(10))
		arguments[0] = any_table(random);
	if (ONE_IN(3))
		arguments[1] = KEEL_TABLE_NONE;
	else
		arguments[1] = KEEL_TABLE_USER(MMU_ROOT_LEVEL) +
			       below(random, ONE_IN(6) ? 8 : 4 - MMU_ROOT_LEVEL);
}

static void aim_resize(uint64_t *random, uint64_t *arguments, uint32_t mask, uint32_t wanted)
{
	bool whole_block = ONE_IN(6);

	arguments[0] = whole_block ? ONE_OF(blocks) : frame_like(random, mask, wanted);
	arguments[1] = whole_block ? MMU_SLOTS : 1 + (ONE_IN(4) ? below(random, 3) : 0);
}

static void aim_grow(uint64_t *random, uint64_t *arguments)
{
	aim_resize(random, arguments, UINT32_MAX, 0);
}

static void aim_shrink(uint64_t *random, uint64_t *arguments)
{
	aim_resize(random, arguments, FRAME_TYPE, FRAME_FREE);
}

/* A split is for good, so some blocks are spared. */
static void aim_split(uint64_t *random, uint64_t *arguments)
{
	arguments[0] = blocks[2 + below(random, 2)];
	arguments[0] += PAGES(any_index(random));
}

static void aim_firmware(uint64_t *random, uint64_t *arguments)
{
	static const uint64_t functions[] = {CPU_ON, CPU_SUSPEND, CPU_OFF, 0xc2000000};

	arguments[0] = ONE_OF(functions);
	arguments[1] = HOST_HARDWARE_ID(below(random, HOST_CPUS + 1));
	arguments[2] = TEXT_ADDRESS + PAGES(below(random, 10));
}

static const struct {
	uintptr_t number;
	void (*aim)(uint64_t *random, uint64_t *arguments);
	unsigned int percent;
	unsigned int least_successes; /* in a thousand attempts at any call */
} moves[] = {
	{KEEL_CALL_SET_ENTRY, aim_set_entry, 31, 90},
	{KEEL_CALL_SET_ENTRIES, aim_set_entries, 7, 10},
	{KEEL_CALL_CLEAR_ENTRIES, aim_clear_entries, 8, 20},
	{KEEL_CALL_FLIP_ENTRIES, aim_flip_entries, 3, 5},
	{KEEL_CALL_SWITCH_SPACE, aim_switch, 9, 30},
	{KEEL_CALL_CREATE_SPACE, aim_create, 5, 6},
	{KEEL_CALL_DESTROY_SPACE, aim_destroy, 4, 5},
	{KEEL_CALL_RETYPE_TABLE, aim_retype, 17, 40},
	{KEEL_CALL_GROW_POOL, aim_grow, 8, 15},
	{KEEL_CALL_SHRINK_POOL, aim_shrink, 5, 8},
	{KEEL_CALL_SPLIT_BLOCK, aim_split, 1, 0},
	{FIRMWARE_REQUEST, aim_firmware, 2, 4},
};

void open_game(void)
{
	OK(grow(DATA, PLAY_FRAMES / 2));
	for (unsigned int i = 0; i < 8; i++) {
		if (i % 4 + 1 <= MMU_ROOT_LEVEL)
			continue;
		OK(retype(DATA + PAGES(i), KEEL_TABLE_USER(i % 4)));
		if (i % 4 > MMU_ROOT_LEVEL)
			OK(set_entry(DATA + PAGES(i - 1), link_to(DATA + PAGES(i))));
	}
}

struct request next_request(uint64_t *random)
{
	uint64_t roll = below(random, 100);
	size_t move = 0;

	while (roll >= moves[move].percent)
		roll -= moves[move++].percent;

	struct request request = {.number = moves[move].number};

	moves[move].aim(random, request.arguments);
	if (ONE_IN(20)) {
		uint64_t *argument = &request.arguments[below(random, 3)];

		*argument = ONE_IN(4) ? -*argument : *argument ^ BIT(below(random, 64));
	}
	return request;
}

void expect_fair_shares(const struct tally *tally, uint64_t attempts)
{
	uint64_t total = 0;

	for (size_t i = 0; i < COUNT_OF(moves); i++) {
		uint64_t successes = tally->successes[moves[i].number];

		if (successes <= moves[i].least_successes * attempts / 1000)
			test_fail("call %" PRIuPTR " succeeded only %" PRIu64 " times in %" PRIu64,
				  moves[i].number, successes, attempts);
		total += successes;
	}
	if (total <= attempts / 2)
		test_fail("only %" PRIu64 " of %" PRIu64 " calls succeeded", total, attempts);
}
