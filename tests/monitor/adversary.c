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
#define TRIES 100U

static const phys_t blocks[] = {LOW_BLOCK, LOW_BLOCK + BLOCK, LOW_BLOCK + 2 * BLOCK, HIGH_BLOCK,
				HIGH_BLOCK + BLOCK};

static const phys_t landmarks[] = {
	TEXT,	       RODATA,	   PUBLISHED, PUBLISHED, SHARED, EMPTY_ROOT,	KERNEL_ROOT,
	KERNEL_DATA,   EARLY_POOL, POOL,      OWN,	 SECURE, UNMANAGED,	UNMAPPED_DATA,
	VMALLOC_FRAME, HOLE,	   ODD_BANK,  RAM_END,	 UART,	 DENIED_DEVICE, DENIED_IN_HOLE,
};

phys_t any_frame(struct choices *choices)
{
	if (ONE_IN(12))
		return ONE_OF(landmarks);
	if (ONE_IN(8))
		return ONE_OF(blocks) + (ONE_IN(2) ? 0 : BLOCK - PAGES(1));
	return DATA + PAGES(choose(choices, PLAY_FRAMES));
}

static uint32_t word_or_device(phys_t frame)
{
	return frame >= RAM_START && frame < RAM_END ? LOAD(word_of(frame)) : FRAME_DEVICE;
}

phys_t frame_like(struct choices *choices, uint32_t mask, uint32_t wanted)
{
	phys_t frame = any_frame(choices);

	for (unsigned int i = 0; i < TRIES && (word_or_device(frame) & mask) != wanted; i++)
		frame = any_frame(choices);
	return frame;
}

static phys_t any_table(struct choices *choices)
{
	if (ONE_IN(16))
		return ONE_IN(2) ? KERNEL_ROOT + PAGES(choose(choices, 4))
				 : EARLY_POOL + PAGES(choose(choices, 8));
	if (ONE_IN(2))
		return frame_like(choices, FRAME_TYPE, FRAME_USER_TABLE(3));
	return frame_like(choices, FRAME_TABLE | FRAME_FIXED, FRAME_TABLE);
}

static uint64_t any_index(struct choices *choices)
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

static uint64_t new_descriptor(struct choices *choices, unsigned int kind)
{
	static const uint64_t user[] = {USER_RW,
					USER_RW,
					USER_RW,
					USER_CODE,
					USER_CODE,
					USER_RW | UNCACHED,
					USER_CODE | UNCACHED};
	static const uint64_t kernel[] = {KERNEL_RW, KERNEL_RW | MMU_RO, KERNEL_RW | DEVICE};
	unsigned int level = kind % 4;
	uint64_t attributes = kind >= KEEL_TABLE_KERNEL(0) ? ONE_OF(kernel) : ONE_OF(user);

	if (level == 3)
		return page(ONE_IN(4) ? any_frame(choices) : frame_like(choices, FRAME_TYPED, 0),
			    attributes);
	if (level == 2 && ONE_IN(5))
		return block(any_frame(choices) & ~(BLOCK - 1), attributes);
	return link_to(frame_like(choices, FRAME_TYPE | FRAME_LINKED, FRAME_TYPED | (kind + 1)));
}

uint64_t descriptor_for(struct choices *choices, phys_t slot)
{
	static const uint64_t permissions[] = {MMU_RO, MMU_RO, MMU_AF, MMU_UXN, MMU_EL0, MMU_PXN};
	uint64_t old = glance(slot);
	uint64_t descriptor = 0;

	if (!(old & MMU_VALID) || ONE_IN(10))
		descriptor = new_descriptor(choices, claimed_kind(slot));
	else if (ONE_IN(3))
		descriptor = old ^ ONE_OF(permissions);
	else if (ONE_IN(2))
		descriptor = old & ~MMU_VALID;
	return ONE_IN(12) ? descriptor ^ BIT(choose(choices, 64)) : descriptor;
}

uint64_t any_space(struct choices *choices)
{
	uint64_t asid = 0;
	uint32_t state = 0;

	for (unsigned int i = 0; i < PLAY_SPACES && !(state & SPACE_LIVE); i++) {
		asid = 1 + choose(choices, PLAY_SPACES);
		state = LOAD(&monitor.spaces[asid].state);
	}
	return (state & ~SPACE_ASID) | asid;
}

static void aim_set_entry(struct choices *choices, uint64_t *arguments)
{
	arguments[0] = any_table(choices);
	arguments[0] = SLOT(arguments[0], any_index(choices));
	arguments[1] = descriptor_for(choices, arguments[0]);
}

static void aim_set_entries(struct choices *choices, uint64_t *arguments)
{
	arguments[0] = any_table(choices);
	arguments[1] = LIST;
	arguments[2] = 1 + choose(choices, ONE_IN(4) ? 9 : 3);
	for (size_t i = 0; i < arguments[2]; i++) {
		phys_t slot = SLOT(arguments[0], any_index(choices));
		uint64_t offset = ONE_IN(8) ? slot + 1 : slot - arguments[0];

		put_update(LIST, i, offset, descriptor_for(choices, slot));
	}
}

static void aim_clear_entries(struct choices *choices, uint64_t *arguments)
{
	uint64_t index = any_index(choices);

	arguments[0] = SLOT(any_table(choices), index);
	arguments[1] = ONE_IN(2) ? MMU_SLOTS - index : choose(choices, 3);
}

static void aim_flip_entries(struct choices *choices, uint64_t *arguments)
{
	aim_clear_entries(choices, arguments);
	arguments[2] = ONE_IN(2) ? MMU_RO : BIT(choose(choices, 64)) & ~MMU_VALID;
}

static void aim_switch(struct choices *choices, uint64_t *arguments)
{
	arguments[0] = ONE_IN(3) ? any_space(choices) : KEEL_SPACE_EMPTY;
}

static void aim_create(struct choices *choices, uint64_t *arguments)
{
	arguments[0] =
		frame_like(choices, FRAME_TYPE | FRAME_LINKED, FRAME_USER_TABLE(MMU_ROOT_LEVEL));
}

static void aim_destroy(struct choices *choices, uint64_t *arguments)
{
	arguments[0] = any_space(choices);
}

static void aim_retype(struct choices *choices, uint64_t *arguments)
{
	arguments[0] = ONE_IN(2) ? frame_like(choices, FRAME_TYPE, FRAME_FREE)
				 : frame_like(choices, FRAME_TABLE | FRAME_LINKED, FRAME_TABLE);
	if (ONE_IN(10))
		arguments[0] = any_table(choices);
	if (ONE_IN(3))
		arguments[1] = KEEL_TABLE_NONE;
	else
		arguments[1] = KEEL_TABLE_USER(MMU_ROOT_LEVEL) +
			       choose(choices, ONE_IN(6) ? 8 : 4 - MMU_ROOT_LEVEL);
}

static void aim_resize(struct choices *choices, uint64_t *arguments, uint32_t mask, uint32_t wanted)
{
	bool whole_block = ONE_IN(6);

	arguments[0] = whole_block ? ONE_OF(blocks) : frame_like(choices, mask, wanted);
	arguments[1] = whole_block ? MMU_SLOTS : 1 + (ONE_IN(4) ? choose(choices, 3) : 0);
}

static void aim_grow(struct choices *choices, uint64_t *arguments)
{
	aim_resize(choices, arguments, UINT32_MAX, 0);
}

static void aim_shrink(struct choices *choices, uint64_t *arguments)
{
	aim_resize(choices, arguments, FRAME_TYPE, FRAME_FREE);
}

/* A split is for good, so some blocks are spared. */
static void aim_split(struct choices *choices, uint64_t *arguments)
{
	arguments[0] = blocks[2 + choose(choices, 2)];
	arguments[0] += PAGES(any_index(choices));
}

static void aim_firmware(struct choices *choices, uint64_t *arguments)
{
	static const uint64_t functions[] = {CPU_ON, CPU_SUSPEND, CPU_OFF, 0xc2000000};

	arguments[0] = ONE_OF(functions);
	arguments[1] = HOST_HARDWARE_ID(choose(choices, HOST_CPUS + 1));
	arguments[2] = TEXT_ADDRESS + PAGES(choose(choices, 10));
}

static const struct {
	uintptr_t number;
	void (*aim)(struct choices *choices, uint64_t *arguments);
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

void bend(struct choices *choices, struct request *request)
{
	if (!ONE_IN(20))
		return;

	uint64_t *argument = &request->arguments[choose(choices, 3)];

	*argument = ONE_IN(4) ? -*argument : *argument ^ BIT(choose(choices, 64));
}

static uint64_t wild_argument(struct choices *choices)
{
	switch (choose(choices, 8)) {
	case 0:
		return any_word(choices);
	case 1:
		return BIT(choose(choices, 64)) - choose(choices, 2);
	case 2:
		return -choose(choices, 16);
	case 3:
		return SLOT(any_table(choices), any_index(choices));
	case 4:
		return any_frame(choices) - PAGES(choose(choices, 2));
	case 5:
		return any_table(choices);
	default:
		return choose(choices, ONE_IN(2) ? 4 : 40) + (ONE_IN(4) ? MMU_SLOTS - 2 : 0);
	}
}

struct request wild_request(struct choices *choices)
{
	struct request request = {.number = choose(choices, KEEL_CALL_LIMIT)};

	if (ONE_IN(32))
		request.number |= BIT(6 + choose(choices, 58));
	for (size_t i = 0; i < 3; i++)
		request.arguments[i] = wild_argument(choices);
	return request;
}

struct request next_request(struct choices *choices)
{
	uint64_t roll = choose(choices, 100);
	size_t move = 0;

	while (roll >= moves[move].percent)
		roll -= moves[move++].percent;

	struct request request = {.number = moves[move].number};

	moves[move].aim(choices, request.arguments);
	bend(choices, &request);
	return request;
}

struct reply make_request(struct request request)
{
	const uint64_t *a = request.arguments;

	return request.number == FIRMWARE_REQUEST ? call_firmware(a[0], a[1], a[2], a[3])
						  : call(request.number, a[0], a[1], a[2]);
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
