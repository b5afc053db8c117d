// SPDX-License-Identifier: BSD-3-Clause
#include "game.h"

#include "firmware.h"
#include "frame.h"
#include "oracle.h"

uint64_t close_watch_period;

__attribute__((constructor)) static void read_settings(void)
{
	close_watch_period = test_setting("KEEL_FUZZ_WATCH", 256);
}

/*
 * A missing flush shows only when something in use is taken away and then put to another use. No
 * branch leads a fuzzer there, so these two do it in one step, and leave the last call to the
 * caller.
 */
static struct request reuse_frame(struct choices *choices)
{
	unsigned int level = MMU_ROOT_LEVEL + (unsigned int)choose(choices, 4 - MMU_ROOT_LEVEL);
	phys_t table = frame_like(choices, FRAME_TYPE | FRAME_LINKED,
				  FRAME_USER_TABLE(level) | FRAME_LINKED);
	phys_t slot = SLOT(table, choose(choices, level == 3 ? 3 : 1));
	phys_t frame = claimed_kind(table) == NOT_IN_POOL ? DATA : peek(slot) & MMU_OUTPUT;

	set_entry(slot, 0);
	if (claimed_kind(frame) == NOT_IN_POOL)
		return (struct request){KEEL_CALL_GROW_POOL, {frame, 1}};
	clear_entries(frame, ONE_IN(4) ? 1 : MMU_SLOTS);
	if (ONE_IN(2))
		retype(frame, KEEL_TABLE_NONE);
	if (ONE_IN(2))
		return (struct request){KEEL_CALL_SHRINK_POOL, {frame, 1}};
	return (struct request){KEEL_CALL_RETYPE_TABLE,
				{frame, KEEL_TABLE_USER(0) + choose(choices, 8)}};
}

static struct request reuse_space(struct choices *choices)
{
	uint64_t space = any_space(choices);

	switch_space(space);
	switch_space(KEEL_SPACE_EMPTY);
	destroy_space(space);
	space = create_space(frame_like(choices, FRAME_TYPE | FRAME_LINKED,
					FRAME_USER_TABLE(MMU_ROOT_LEVEL)))
			.value;
	return (struct request){KEEL_CALL_SWITCH_SPACE, {space}};
}

struct request core_request(struct choices *choices)
{
	uint64_t kind = choose(choices, 64);

	if (kind < 46)
		return next_request(choices);
	if (kind < 53)
		return next_firmware_request(choices);
	if (kind < 60)
		return wild_request(choices);
	return kind < 63 ? reuse_frame(choices) : reuse_space(choices);
}

void play(const uint8_t *bytes, size_t size, struct request (*next)(struct choices *choices))
{
	struct choices watcher = {.seed = hash_of(bytes, size)};
	struct choices choices;

	while (next_step(&choices, &bytes, &size)) {
		unsigned int cpu = (unsigned int)choose(&choices, HOST_CPUS);

		on_cpu(cpu);
		watch_lightly(!close_watch_period || choose(&watcher, close_watch_period));

		struct request request = next(&choices);

		if (make_request(request).status == KEEL_OK && request.number == FIRMWARE_REQUEST &&
		    request.arguments[0] == CPU_SUSPEND)
			firmware_cpu_started(monitor.cpus[cpu]);
	}
}
