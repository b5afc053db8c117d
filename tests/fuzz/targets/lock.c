// SPDX-License-Identifier: BSD-3-Clause
/*
 * A kernel that sets itself up in any way. The lock must stop it, or leave a machine that keeps the
 * rules, whatever is called next.
 */
#include "firmware.h"
#include "game.h"
#include "oracle.h"

void fuzz_set_up(void)
{
	struct memory_map map = describe_machine();

	start_monitor(&map);
	kernel_build_tables();
	open_secure_world();
	keep_ram();
}

static uint64_t any_leaf(struct choices *choices, unsigned int level)
{
	static const uint64_t attributes[] = {KERNEL_RW,	  KERNEL_RW,   KERNEL_RW | MMU_RO,
					      KERNEL_RW | DEVICE, KERNEL_CODE, USER_RW};
	phys_t frame = align_down(any_frame(choices), mmu_span(level));

	return leaf(frame, level, ONE_OF(attributes));
}

/* These make tables, so they come before any link is spoilt. */
static void map_more(struct choices *choices)
{
	static const phys_t blocks[] = {RAM_START - BLOCK, HOLE, HIGH_BLOCK + 2 * BLOCK, LOW_BLOCK};
	phys_t frame = any_frame(choices);
	phys_t whole = ONE_OF(blocks);

	switch (choose(choices, 8)) {
	case 0:
		kernel_map(VMALLOC + PAGES(3 + choose(choices, 4)), 3, any_leaf(choices, 3));
		break;
	case 1:
		kernel_map(VMALLOC + BLOCK, 2, any_leaf(choices, 2));
		break;
	case 2:
		kernel_map(LINEAR(whole), 2, ONE_IN(2) ? block(whole, KERNEL_RW) : 0);
		break;
	case 3:
		if (frame >= RAM_START && frame < POOL)
			kernel_map(LINEAR(frame), 3,
				   ONE_IN(2) ? page(frame, KERNEL_RW | MMU_ATTR(choose(choices, 3)))
					     : 0);
		break;
	case 4:
		kernel_map(MMU_LAST_ADDRESS - (PAGES(1) - 1), 3, any_leaf(choices, 3));
		break;
	default:
		break;
	}
}

static void spoil_entry(struct choices *choices)
{
	phys_t table = ONE_IN(2) ? EMPTY_ROOT + PAGES(choose(choices, 5))
				 : EARLY_POOL + PAGES(choose(choices, 9));
	uint64_t index = choose(choices, ONE_IN(2) ? 32 : MMU_SLOTS);

	for (size_t i = 0; i < MMU_SLOTS && !peek(SLOT(table, index)); i++)
		index = (index + 1) % MMU_SLOTS;

	phys_t slot = SLOT(table, index);
	uint64_t moved = (peek(slot) & ~MMU_OUTPUT) | any_frame(choices);
	uint64_t flipped = peek(slot) ^ BIT(choose(choices, 64));
	const uint64_t spoilt[] = {flipped, flipped, moved, 0};

	poke(slot, ONE_OF(spoilt));
}

static struct request early_request(struct choices *choices)
{
	struct request request = ONE_IN(2) ? core_request(choices) : wild_request(choices);

	if (ONE_IN(2))
		request = (struct request){KEEL_CALL_GROW_POOL,
					   {any_frame(choices), choose(choices, 4)}};
	if (request.number == KEEL_CALL_LOCK || request.number == KEEL_CALL_SEAL_REGISTERS)
		request.number = KEEL_CALL_READ_COUNTER;
	return request;
}

static void set_kernel_up(struct choices *choices)
{
	struct request seal = {KEEL_CALL_SEAL_REGISTERS, {TEXT_ADDRESS, LINEAR_OFFSET}};

	if (ONE_IN(4))
		make_request(ONE_IN(2) ? (struct request){KEEL_CALL_LOCK, {0}}
				       : early_request(choices));
	bend(choices, &seal);
	make_request(seal);
	for (size_t i = 1; i < HOST_CPUS; i++)
		firmware_cpu_started(monitor.cpus[i]);
	OK(grow(EARLY_POOL, EARLY_POOL_FRAMES));
	OK(grow(POOL, MMU_SLOTS));
}

static void run(const uint8_t *bytes, size_t size)
{
	struct choices step, *choices = &step;

	for (size_t i = 0; i < 2 && next_step(choices, &bytes, &size); i++)
		map_more(choices);
	if (!next_step(choices, &bytes, &size))
		return;
	watch_lightly(true);
	set_kernel_up(choices);
	while (next_step(choices, &bytes, &size) && !ONE_IN(3)) {
		if (ONE_IN(2))
			spoil_entry(choices);
		else
			make_request(early_request(choices));
	}
	oracle_note_image();
	watch_lightly(false);
	kernel_lock();
	host.on_stop = NULL;
	grow(DATA, 8);
	play(bytes, size, core_request);
}

void fuzz_one(const uint8_t *bytes, size_t size)
{
	jmp_buf stopped;

	host.on_stop = &stopped;
	if (setjmp(stopped) == 0)
		run(bytes, size);
	else
		note_stop();
}
