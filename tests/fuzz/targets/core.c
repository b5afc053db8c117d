// SPDX-License-Identifier: BSD-3-Clause
/* Calls to the core and to firmware after the lock, against R1 to R7. */
#include "game.h"

#define CHAIN(number, level) (DATA + PAGES(4 * (number) + (level))) /* see open_game() */
#define MAPPED (DATA + PAGES(24))

/* An input is short, so it starts in the middle of things. */
void fuzz_set_up(void)
{
	boot();
	open_game();
	open_secure_world();
	OK(switch_space(OK(create_space(CHAIN(0, MMU_ROOT_LEVEL)))));
	OK(create_space(CHAIN(1, MMU_ROOT_LEVEL)));
	for (unsigned int i = 0; i < 2; i++) {
		OK(retype(CHAIN(2, i), KEEL_TABLE_KERNEL(2 + i)));
		OK(retype(CHAIN(2, 2 + i), KEEL_TABLE_USER(2 + i)));
		OK(retype(CHAIN(3, i), KEEL_TABLE_USER(MMU_ROOT_LEVEL)));
		OK(set_entry(SLOT(CHAIN(i, 3), 1), page(MAPPED + PAGES(i), USER_RW)));
	}
	OK(set_entry(SLOT(CHAIN(1, 3), 2), page(PUBLISHED, USER_CODE)));
	OK(grow(HIGH_BLOCK + BLOCK, MMU_SLOTS));
	while (shared_log()->refusals < KEEL_LOG_FIRST - 2)
		REFUSED(KEEL_NO_SUCH_CALL, call(KEEL_CALL_LOCK, 0, 0, 0));
	keep_ram();
}

/* The first step chooses the machine. */
void fuzz_one(const uint8_t *bytes, size_t size)
{
	struct choices first, *choices = &first;

	if (!next_step(choices, &bytes, &size))
		return;
	if (ONE_IN(8))
		use_psci_0_1();
	if (ONE_IN(8))
		monitor.space_count = 4;
	play(bytes, size, core_request);
}
