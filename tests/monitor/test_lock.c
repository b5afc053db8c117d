// SPDX-License-Identifier: BSD-3-Clause
/* The phases of a boot, and each kernel that the lock must not let run. */
#include "kernel.h"

#define SPARE (VMALLOC + PAGES(8))
#define SPARE_BLOCK (VMALLOC + BLOCK)

static void expect_lock_stops(const char *words)
{
	expect_stop(kernel_lock, words);
	EXPECT(!shared_log()->locked && monitor.phase != PHASE_LOCKED);
}

static void expect_entry_stops(uint64_t address, unsigned int level, uint64_t descriptor,
			       const char *words)
{
	boot_to_seal();
	kernel_map(address, level, descriptor);
	expect_lock_stops(words);
}

static void boot_unsealed(void)
{
	struct memory_map map = describe_machine();

	start_monitor(&map);
	kernel_build_tables();
}

TEST(lock_protects_the_image_and_the_pool_and_nothing_else)
{
	boot();
	EXPECT_EQ(shared_log()->locked, 1);
	EXPECT_EQ(host.text_scans, 1);
	for (phys_t frame = RAM_START; frame < UNMAPPED_DATA; frame += PAGES(1)) {
		bool fixed = frame < RODATA_END ||
			     (frame >= EARLY_POOL && frame < EARLY_POOL + PAGES(EARLY_POOL_FRAMES));

		EXPECT_EQ(peek(kernel_slot(LINEAR(frame), 3)),
			  page(frame, KERNEL_RW | (fixed ? MMU_RO : 0)));
	}
	EXPECT_EQ(peek(kernel_slot(LINEAR(POOL), 2)), block(POOL, KERNEL_RW | MMU_RO));
	EXPECT_EQ(*word_of(KERNEL_DATA), 1);
	EXPECT_EQ(*word_of(DATA), 0);
}

TEST(lock_counts_a_block_and_reaches_the_last_address)
{
	boot_to_seal();
	kernel_map(SPARE_BLOCK, 2, block(HIGH_BLOCK, KERNEL_RW));
	kernel_map(-PAGES(1), 3, page(DATA, KERNEL_RW));
	kernel_lock();
	EXPECT_EQ(*word_of(HIGH_BLOCK + PAGES(511)), 1);
	EXPECT_EQ(*word_of(DATA), 1);
}

TEST(calls_exist_only_in_their_phase)
{
	const uintptr_t after_lock[] = {
		KEEL_CALL_SET_ENTRIES,	 KEEL_CALL_CLEAR_ENTRIES, KEEL_CALL_CREATE_SPACE,
		KEEL_CALL_DESTROY_SPACE, KEEL_CALL_RETYPE_TABLE,  KEEL_CALL_SHRINK_POOL,
		KEEL_CALL_SPLIT_BLOCK,	 KEEL_CALL_REPORT_WRITE,  KEEL_CALL_TEST};

	boot_unsealed();
	REFUSED(KEEL_NO_SUCH_CALL, call(KEEL_CALL_LOCK, 0, 0, 0));
	REFUSED(KEEL_NO_SUCH_CALL, call(KEEL_CALL_WRITE_REGISTER, 0, 0, 0));
	REFUSED(KEEL_NO_SUCH_CALL, grow(POOL, MMU_SLOTS));

	kernel_seal();
	for (size_t i = 0; i < COUNT_OF(after_lock); i++)
		REFUSED(KEEL_NO_SUCH_CALL, call(after_lock[i], POOL, 0, 0));
	REFUSED(KEEL_NOT_A_TABLE, set_entry(KERNEL_ROOT, 0));
	REFUSED(KEEL_NO_SUCH_SPACE, switch_space(1));
	REFUSED(KEEL_NO_SUCH_CALL, call(KEEL_CALL_SEAL_REGISTERS, TEXT_ADDRESS, LINEAR_OFFSET, 0));
	OK(call(KEEL_CALL_WRITE_REGISTER, 0, 0, 0));

	kernel_lock();
	REFUSED(KEEL_NO_SUCH_CALL, call(KEEL_CALL_SEAL_REGISTERS, TEXT_ADDRESS, LINEAR_OFFSET, 0));
	REFUSED(KEEL_NO_SUCH_CALL, call(KEEL_CALL_LOCK, 0, 0, 0));
	OK(call(KEEL_CALL_WRITE_REGISTER, 0, 0, 0));
	EXPECT_EQ(host.register_writes, 2);
}

TEST(unknown_call_is_refused)
{
	const uintptr_t numbers[] = {KEEL_CALL_LIMIT - 1, KEEL_CALL_LIMIT, KEEL_COUNTERS, BIT(32),
				     UINTPTR_MAX};

	boot();
	for (size_t i = 0; i < COUNT_OF(numbers); i++)
		REFUSED(KEEL_NO_SUCH_CALL, call(numbers[i], 0, 0, 0));
}

TEST(only_free_ram_is_declared_as_pool)
{
	boot_to_seal();
	REFUSED(KEEL_FRAME_IN_USE, grow(OWN, 1));
	REFUSED(KEEL_FRAME_IN_USE, grow(UNMANAGED - PAGES(1), 2));
	REFUSED(KEEL_FRAME_IN_USE, grow(HOLE, 1));
	REFUSED(KEEL_FRAME_IN_USE, grow(POOL, 1));
	REFUSED(KEEL_BAD_ARGUMENT, grow(RAM_START - PAGES(1), 1));
	REFUSED(KEEL_BAD_ARGUMENT, grow(RAM_END - PAGES(1), 2));
	REFUSED(KEEL_BAD_ARGUMENT, grow(DATA, 0));
	REFUSED(KEEL_BAD_ARGUMENT, grow(DATA + 8, 1));
}

static uint64_t text_address;
static uint64_t linear_offset;

static void seal(void)
{
	call(KEEL_CALL_SEAL_REGISTERS, text_address, linear_offset, 0);
}

static void expect_seal_stops(uint64_t text, uint64_t linear, const char *words)
{
	boot_unsealed();
	text_address = text;
	linear_offset = linear;
	expect_stop(seal, words);
}

TEST(seal_stops_on_a_bad_layout)
{
	expect_seal_stops(TEXT, LINEAR_OFFSET, "kernel's half");
	expect_seal_stops(TEXT_ADDRESS + 8, LINEAR_OFFSET, "kernel's half");
	expect_seal_stops(TEXT_ADDRESS, LINEAR_OFFSET + PAGES(1), "block aligned");
}

TEST(lock_stops_on_an_image_that_overlaps_the_pool)
{
	boot_to_seal();
	OK(grow(RODATA_END - PAGES(1), 1));
	expect_lock_stops("not in free RAM");
}

TEST(lock_stops_on_an_empty_root_that_is_not)
{
	boot_to_seal();
	poke(SLOT(EMPTY_ROOT, 511), link_to(DATA));
	expect_lock_stops("not empty");
}

TEST(lock_stops_on_a_table_in_the_wrong_place)
{
	const phys_t places[] = {DATA,	 KERNEL_DATA, TEXT, PUBLISHED, EMPTY_ROOT,
				 SHARED, OWN,	      HOLE, UART};

	for (size_t i = 0; i < COUNT_OF(places); i++)
		expect_entry_stops(SPARE_BLOCK, 2, link_to(places[i]), "outside the pool");
	boot_unsealed();
	host.kernel_root = DATA;
	kernel_seal();
	expect_lock_stops("outside the pool");
}

TEST(lock_stops_on_a_table_with_two_links)
{
	expect_entry_stops(-PAGES(1), 0, link_to(KERNEL_ROOT), "linked twice");
	expect_entry_stops(SPARE_BLOCK, 2, link_to(IMAGE_TABLES + PAGES(2)), "linked twice");
	expect_entry_stops(SPARE_BLOCK, 2, link_to(EARLY_POOL), "linked twice");
}

TEST(lock_stops_on_unknown_bits)
{
	expect_entry_stops(SPARE_BLOCK, 2, link_to(POOL) | BIT(61), "link has unknown bits");
	expect_entry_stops(SPARE, 3, page(DATA, KERNEL_RW | MMU_CONTIGUOUS), "not allowed");
	expect_entry_stops(SPARE, 3, page(DATA, KERNEL_RW | MMU_EL0), "not allowed");
	expect_entry_stops(SPARE, 3, block(DATA, KERNEL_RW), "not allowed");
	expect_entry_stops(VMALLOC + mmu_span(1), 1, block(0, KERNEL_RW), "not allowed");
	expect_entry_stops(TEXT_ADDRESS, 3, page(TEXT, KERNEL_CODE | MMU_EL0), "not allowed");
	expect_entry_stops(TEXT_ADDRESS, 3, page(TEXT, KERNEL_CODE & ~MMU_UXN), "not allowed");
}

TEST(lock_stops_on_code_outside_the_text)
{
	expect_entry_stops(SPARE, 3, page(DATA, KERNEL_CODE), "executable");
	expect_entry_stops(IN_IMAGE(RODATA), 3, page(RODATA, KERNEL_CODE), "executable");
	expect_entry_stops(LINEAR(TEXT), 3, page(TEXT, KERNEL_CODE), "executable");
	expect_entry_stops(TEXT_ADDRESS, 3, page(TEXT + PAGES(1), KERNEL_CODE), "executable");
	expect_entry_stops(TEXT_ADDRESS - PAGES(1), 3, page(TEXT - PAGES(1), KERNEL_CODE),
			   "executable");
	expect_entry_stops(TEXT_ADDRESS, 2, block(TEXT, KERNEL_CODE), "executable");
}

TEST(lock_stops_on_a_mapping_of_hidden_memory)
{
	expect_entry_stops(LINEAR(OWN), 3, page(OWN, KERNEL_RW), "out of its reach");
	expect_entry_stops(SPARE, 3, page(SECURE, KERNEL_RW | MMU_RO), "out of its reach");
	expect_entry_stops(SPARE_BLOCK, 2, block(MIXED_BLOCK, KERNEL_RW), "out of its reach");
	expect_entry_stops(SPARE_BLOCK, 2, block(DENIED_DEVICE - PAGES(511), KERNEL_RW | DEVICE),
			   "out of its reach");
}

TEST(lock_stops_on_an_alias_of_a_protected_frame)
{
	const phys_t frames[] = {TEXT, RODATA, PUBLISHED, KERNEL_ROOT, EARLY_POOL, POOL};

	for (size_t i = 0; i < COUNT_OF(frames); i++)
		expect_entry_stops(SPARE, 3, page(frames[i], KERNEL_RW | MMU_RO), "alias");
	expect_entry_stops(SPARE_BLOCK, 2, block(POOL, KERNEL_RW), "alias");
	expect_entry_stops(IN_IMAGE(EARLY_POOL), 3, page(EARLY_POOL, KERNEL_RW), "alias");
}

TEST(lock_stops_on_uncached_ram)
{
	expect_entry_stops(LINEAR(DATA), 3, page(DATA, KERNEL_RW | UNCACHED), "memory type");
	expect_entry_stops(LINEAR(POOL), 2, block(POOL, KERNEL_RW & ~MMU_SHARED), "not allowed");
	expect_entry_stops(TEXT_ADDRESS, 3, page(TEXT, KERNEL_CODE | DEVICE), "memory type");
}

TEST(lock_stops_on_a_block_that_is_partly_pool)
{
	const unsigned int places[] = {0, 1, 63, 64, 510, 511};

	/* The frames' words are read in pairs, which fall differently if RAM starts a page lower.
	 */
	for (unsigned int lower = 0; lower < 2; lower++) {
		for (size_t i = 0; i < COUNT_OF(places); i++) {
			struct memory_map map = describe_machine();

			map.ram.at[map.ram.count++] =
				(struct range){RAM_START - PAGES(lower), RAM_START};
			start_monitor(&map);
			kernel_build_tables();
			kernel_seal();
			OK(grow(LOW_BLOCK + PAGES(places[i]), 1));
			expect_lock_stops("both protected and ordinary");
		}
	}
}

TEST(lock_stops_on_a_gap_in_the_image)
{
	expect_entry_stops(TEXT_ADDRESS, 3, 0, "not mapped at its address");
	expect_entry_stops(IN_IMAGE(RODATA), 3, page(DATA, KERNEL_RW), "not mapped at its address");
}

/* Only part of the block has words in the frame table, and the part beyond it is denied. */
TEST(lock_checks_a_block_beyond_the_end_of_ram)
{
	struct memory_map map = describe_machine();

	monitor.denied.at[monitor.denied.count++] = (struct range){RAM_END, RAM_END + PAGES(1)};
	map.ram.at[0].end = RAM_END;
	map.ram.count = 2;
	start_monitor(&map);
	kernel_build_tables();
	kernel_map(SPARE_BLOCK, 2, block(HIGH_BLOCK + 2 * BLOCK, KERNEL_RW));
	kernel_seal();
	expect_lock_stops("out of its reach");
}

TEST(lock_stops_on_a_table_in_the_services_pages)
{
	const phys_t spare = RODATA_END - PAGES(1);

	boot_to_seal();
	monitor.kernel.service_pages = (struct range){spare, RODATA_END};
	kernel_map(SPARE_BLOCK, 2, link_to(spare));
	expect_lock_stops("outside the pool");
}

TEST(lock_finds_the_pool_in_a_block_that_is_partly_outside_ram)
{
	const phys_t frames[] = {RAM_START - PAGES(1), RAM_END - PAGES(1)};

	for (size_t i = 0; i < COUNT_OF(frames); i++) {
		struct memory_map map = describe_machine();

		map.ram.at[map.ram.count++] = (struct range){frames[0], RAM_START};
		start_monitor(&map);
		kernel_build_tables();
		kernel_map(LINEAR(frames[1]), 3, 0);
		kernel_map(SPARE_BLOCK, 2, block(align_down(frames[i], BLOCK), KERNEL_RW));
		kernel_seal();
		OK(grow(frames[i], 1));
		expect_lock_stops("both protected and ordinary");
	}
}

/* The second looks like the page that follows the first. */
TEST(lock_judges_each_block_by_itself)
{
	boot_to_seal();
	kernel_map(SPARE_BLOCK, 2, block(LOW_BLOCK, KERNEL_RW));
	kernel_map(SPARE_BLOCK + BLOCK, 2, block(LOW_BLOCK + PAGES(1), KERNEL_RW));
	expect_lock_stops("not allowed");
}
