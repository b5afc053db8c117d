// SPDX-License-Identifier: BSD-3-Clause
/* A realm's life, and the frames that it holds. */
#include <pthread.h>
#include <stdlib.h>
#include <string.h>

#include "audit.h"
#include "frame.h"
#include "machine.h"

#define SPACE subjects[0].space

#define REFUSES_LAYOUT(status, change)                         \
	do {                                                   \
		struct keel_layout layout = good_layout;       \
		change;                                        \
		REFUSED(status, begin(0, &layout));            \
		EXPECT_EQ(audit_tables().live_tables, tables); \
	} while (0)

TEST(a_bad_layout_changes_nothing)
{
	boot_with(KEEL_AUTHORITY_DOMAIN);

	uint64_t tables = audit_tables().live_tables;
	phys_t in_zone = SLOT(subjects[0].upper[5], 1);

	REFUSES_LAYOUT(KEEL_BAD_LAYOUT, layout.realm[0] = 0);
	REFUSES_LAYOUT(KEEL_BAD_LAYOUT, layout.realm[1] = '\t');
	REFUSES_LAYOUT(KEEL_BAD_LAYOUT, layout.realm[9] = 'x');
	REFUSES_LAYOUT(KEEL_BAD_LAYOUT, memset(layout.realm, 'x', sizeof(layout.realm)));
	REFUSES_LAYOUT(KEEL_BAD_LAYOUT, layout.sees[0] = 0x3);
	REFUSES_LAYOUT(KEEL_BAD_LAYOUT, layout.sees[CLERK] = 0x2);
	REFUSES_LAYOUT(KEEL_BAD_LAYOUT, layout.sees[CLERK] = 0x1);
	REFUSES_LAYOUT(KEEL_BAD_LAYOUT, layout.sees[CLERK] = 0xf);
	REFUSES_LAYOUT(KEEL_BAD_LAYOUT, layout.sees[4] = 0x19); /* not transitive */
	REFUSES_LAYOUT(KEEL_BAD_LAYOUT, layout.sees[OWNER] = 0x1f);
	REFUSES_LAYOUT(KEEL_BAD_LAYOUT, layout.zone_count = KEEL_ZONES_MAX + 1);
	REFUSES_LAYOUT(KEEL_BAD_LAYOUT, layout.zones[0].level = 0);
	REFUSES_LAYOUT(KEEL_BAD_LAYOUT, layout.zones[0].level = LEVELS_USED);
	REFUSES_LAYOUT(KEEL_BAD_LAYOUT, layout.zones[0].end = layout.zones[1].first + 1);
	REFUSES_LAYOUT(KEEL_BAD_LAYOUT, layout.zones[2].end = (1U << 27) + 1);
	REFUSES_LAYOUT(KEEL_NOT_A_TABLE, layout.zones[2].end += 512);
	OK(on(0, KEEL_CALL_SET_ENTRY, in_zone, block(ORDINARY, USER_RW), 0));
	REFUSES_LAYOUT(KEEL_ZONE_IN_USE, (void)0);
	OK(on(0, KEEL_CALL_SET_ENTRY, in_zone, 0, 0));
	REFUSED(KEEL_FRAME_IN_USE, step(0, BEGIN, SPACE, DATA + PAGES(9),
					buffer_with(0, &good_layout, sizeof(good_layout))));
	REFUSED(KEEL_BAD_ARGUMENT, step(1, BEGIN, SPACE, subjects[0].record, DATA));
	OK(begin(0, &good_layout));
	REFUSED(KEEL_WRONG_STAGE, begin(0, &good_layout));
}

TEST(zones_under_too_many_tables_are_refused)
{
	struct keel_layout layout = good_layout;

	boot_with(KEEL_AUTHORITY_DOMAIN);
	for (size_t i = 1; i < 20; i++)
		OK(on(0, KEEL_CALL_SET_ENTRY, SLOT(subjects[0].upper[2], i),
		      link_to(take_frame(KEEL_TABLE_USER(2))), 0));
	layout.zones[2].end += 19 * 512;
	REFUSED(KEEL_TOO_SCATTERED, begin(0, &layout));
	layout.zones[2].end -= 512;
	OK(begin(0, &layout));
}

static void open_realm(unsigned int cpu)
{
	uint64_t space = subjects[cpu].space;

	OK(begin(cpu, &good_layout));
	OK(seal_page(cpu, space, OWNER_ZONE, page(SEALABLE + PAGES(cpu), USER_CODE)));
	OK(step(cpu, SEAL, space, 0, 0));

	struct keel_ticket ticket = ticket_for(cpu, space, OWNER, 1000);

	OK(redeem(cpu, space, &ticket));
}

TEST(a_sealed_frame_has_no_other_use)
{
	boot_with(KEEL_AUTHORITY_DOMAIN);

	phys_t pages = take_frame(KEEL_TABLE_USER(3));

	OK(on(0, KEEL_CALL_SET_ENTRY, pages, page(ORDINARY, USER_RW), 0));
	open_realm(0);
	REFUSED(KEEL_SEALED_FRAME,
		on(0, KEEL_CALL_SET_ENTRY, pages + 8, page(SEALABLE, USER_CODE), 0));
	REFUSED(KEEL_SEALED_FRAME,
		on(0, KEEL_CALL_SET_ENTRY, subjects[1].upper[3], block(SEALABLE, USER_RW), 0));
	REFUSED(KEEL_SEALED_FRAME, on(0, KEEL_CALL_SET_ENTRY, kernel_slot(VMALLOC + PAGES(9), 3),
				      page(SEALABLE, KERNEL_RW), 0));
	REFUSED(KEEL_FRAME_IN_USE, on(0, KEEL_CALL_GROW_POOL, SEALABLE, MMU_SLOTS, 0));
	REFUSED(KEEL_BAD_ARGUMENT, step(0, CHALLENGE, SPACE, SEALABLE, OWNER));
	REFUSED(KEEL_ABOVE_LEVEL,
		seal_page(0, SPACE, CLERK_ZONE, page(SEALABLE + PAGES(1), USER_RW)));
	REFUSED(KEEL_ABOVE_LEVEL, step(0, DROP_PAGE, SPACE, OWNER_ZONE, 0));

	OK(enter(0, OWNER, KEEL_ENTER_LEASED, 0));
	REFUSED(KEEL_FRAME_IN_USE, seal_page(0, SPACE, CLERK_ZONE, page(SEALABLE, USER_RW)));
	REFUSED(KEEL_FRAME_IN_USE, seal_page(0, SPACE, CLERK_ZONE, page(ORDINARY, USER_RW)));
	REFUSED(KEEL_FRAME_IN_USE, seal_page(0, SPACE, CLERK_ZONE, page(TEXT, USER_RW)));
	REFUSED(KEEL_FRAME_IN_USE, seal_page(0, SPACE, CLERK_ZONE, page(UART, USER_RW)));
	REFUSED(KEEL_UNKNOWN_BITS,
		seal_page(0, SPACE, CLERK_ZONE, page(SEALABLE + PAGES(1), USER_RW & ~MMU_NG)));
	REFUSED(KEEL_SEALED_RANGE,
		seal_page(0, SPACE, CLERK_ZONE, page(SEALABLE + PAGES(1), USER_CODE)));
	REFUSED(KEEL_SEALED_RANGE, step(0, DROP_PAGE, SPACE, OWNER_ZONE, 0));

	phys_t view = host.cpus[0].root;

	REFUSED(KEEL_NOT_A_TABLE, on(0, KEEL_CALL_SET_ENTRY, view, 0, 0));
	REFUSED(KEEL_NOT_A_TABLE, on(0, KEEL_CALL_CREATE_SPACE, view, 0, 0));
	REFUSED(KEEL_NOT_A_TABLE, on(0, KEEL_CALL_RETYPE_TABLE, view, KEEL_TABLE_NONE, 0));
	REFUSED(KEEL_NOT_A_TABLE,
		on(0, KEEL_CALL_SET_ENTRY, SLOT(subjects[1].root, 5), peek(SLOT(view, 1)), 0));
	REFUSED(KEEL_TABLE_IN_USE, step(0, GROW_ZONE, SPACE, pages, AUDITOR_ZONE));
	REFUSED(KEEL_TABLE_IN_USE, step(0, GROW_VIEW, SPACE, subjects[1].upper[3], CLERK));
}

TEST(a_space_ends_only_after_its_realm)
{
	boot_with(KEEL_AUTHORITY_DOMAIN);

	uint64_t tables = audit_tables().live_tables;

	open_realm(0);
	poke(SEALABLE, 1);
	OK(enter(0, OWNER, KEEL_ENTER_LEASED, 0));
	REFUSED(KEEL_SPACE_IN_USE, step(1, CLOSE, SPACE, 0, 0));
	REFUSED(KEEL_WRONG_STAGE, step(1, DISMANTLE, SPACE, 0, 0));
	OK(on(0, KEEL_CALL_SWITCH_SPACE, KEEL_SPACE_EMPTY, 0, 0));
	OK(on(2, KEEL_CALL_SWITCH_SPACE, KEEL_SPACE_EMPTY, 0, 0));
	REFUSED(KEEL_SPACE_IN_USE, on(0, KEEL_CALL_DESTROY_SPACE, SPACE, 0, 0));
	EXPECT_EQ(dismantle(0, SPACE), 1 + 2 + 6);
	EXPECT(audit_tables().live_tables == tables && *word_of(SEALABLE) == 0);
	OK(on(0, KEEL_CALL_SET_ENTRY, subjects[0].root, 0, 0));
	OK(on(0, KEEL_CALL_DESTROY_SPACE, SPACE, 0, 0));
	EXPECT(audit_tables().disagreements == 0 && published->realms == 0);
}

TEST(a_fork_inherits_claims_and_no_lease)
{
	boot_with(KEEL_AUTHORITY_DOMAIN);

	const struct subject *child = &subjects[1];

	REFUSED(KEEL_WRONG_STAGE, step(0, INHERIT, child->space, child->record, 0));
	open_realm(0);
	OK(enter(0, CLERK, KEEL_ENTER_LEASED, 0));
	REFUSED(KEEL_NOT_CLAIMED, step(0, INHERIT, child->space, child->record, BIT(OWNER)));
	REFUSED(KEEL_NOT_CLAIMED, step(0, INHERIT, child->space, child->record, BIT(40)));
	OK(step(0, INHERIT, child->space, child->record, BIT(CLERK)));
	REFUSED(KEEL_WRONG_STAGE, enter(1, CLERK, KEEL_ENTER_CLAIMED, 0));
	OK(step(0, SEAL, child->space, 0, 0));
	OK(enter(1, CLERK, KEEL_ENTER_CLAIMED, 0));
	OK(enter(1, 0, KEEL_ENTER_CLAIMED, BIT(CLERK)));
	REFUSED(KEEL_NOT_CLAIMED, enter(1, CLERK, KEEL_ENTER_CLAIMED, 0));
	REFUSED(KEEL_NO_LEASE, enter(1, CLERK, KEEL_ENTER_LEASED, 0));
}

static void *race(void *argument)
{
	unsigned int cpu = (unsigned int)(uintptr_t)argument;
	phys_t pages = take_frame(KEEL_TABLE_USER(3));
	phys_t slot = SLOT(subjects[0].upper[3], 100 + cpu);
	uint64_t address = AUDITOR_ZONE + PAGES(511 + cpu);
	uint64_t mine = page(SEALABLE + PAGES(8 + cpu), USER_RW);

	OK(on(cpu, KEEL_CALL_SET_ENTRY, pages, page(ORDINARY, USER_RW), 0));
	for (uint64_t round = 0; round < test_setting("KEEL_THREAD_ROUNDS", 300); round++) {
		uint64_t level = (round + cpu) % 2 ? AUDITOR : OWNER;

		OK(on(cpu, KEEL_CALL_SWITCH_SPACE, SPACE, 0, 0));
		OK(on(cpu, KEEL_CALL_SET_ENTRY, slot, link_to(pages), 0));
		OK(enter(cpu, level, KEEL_ENTER_LEASED, 0));
		EXPECT(translate(host.cpus[cpu].root, (100 + cpu) * BLOCK));
		EXPECT_EQ(OK(seal_page(cpu, SPACE, address, mine)), 1);
		EXPECT_EQ(translate(host.cpus[cpu].root, address), mine);
		OK(step(cpu, DROP_PAGE, SPACE, address, 0));
		OK(on(cpu, KEEL_CALL_SET_ENTRY, slot, 0, 0));
		EXPECT(!translate(host.cpus[cpu].root, (100 + cpu) * BLOCK));
		OK(enter(cpu, 0, KEEL_ENTER_CLAIMED, BIT(level)));
	}
	return NULL;
}

TEST(cpus_race_in_one_realm)
{
	pthread_t threads[HOST_CPUS];

	boot_with(KEEL_AUTHORITY_DOMAIN);
	open_realm(0);
	for (uintptr_t cpu = 0; cpu < HOST_CPUS; cpu++)
		EXPECT(!pthread_create(&threads[cpu], NULL, race, (void *)cpu)); /* NOLINT */
	for (size_t cpu = 0; cpu < HOST_CPUS; cpu++)
		pthread_join(threads[cpu], NULL);
	dismantle(0, SPACE);
	EXPECT_EQ(audit_tables().disagreements, 0);
}

/* Some boards have RAM there, and to a realm that number means no frame. */
TEST(frame_0_is_not_borrowed)
{
	boot_with(KEEL_AUTHORITY_DOMAIN);

	uint32_t *words = calloc(monitor.first_frame + monitor.frame_count, sizeof(*words));

	memcpy(words + monitor.first_frame, monitor.frames, monitor.frame_count * sizeof(*words));
	monitor.frames = words;
	monitor.frame_count += monitor.first_frame;
	monitor.first_frame = 0;

	words[0] = FRAME_FREE;
	REFUSED(KEEL_FRAME_IN_USE,
		step(0, BEGIN, SPACE, 0, buffer_with(0, &good_layout, sizeof(good_layout))));
	OK(begin(0, &good_layout));
	words[0] = FRAME_USER_TABLE(2);
	REFUSED(KEEL_NOT_A_TABLE, step(0, GROW_ZONE, SPACE, 0, CLERK_ZONE));
}
