// SPDX-License-Identifier: GPL-2.0-only
/* R2: only the monitor writes a translation table. */
#include <linux/uaccess.h>

#include <asm/tlbflush.h>

#include "selftest.h"

static enum outcome write_mapping_directly(struct trial *trial)
{
	bool user = trial->argument == USER_TABLE;
	const struct place *place = user ? &trial->user : &trial->kernel;

	will_change(trial, place->entry);
	store((unsigned long)place->entry, __pa(trial->secret) | (user ? USER_DATA : KERNEL_DATA));
	flush_tlb_all();
	return judge(trial, *place->entry || reads_as(place->address, SECRET), "the table changed",
		     "the store faulted, and the table is unchanged");
}

static enum outcome link_and_load(struct trial *trial, phys_addr_t table, unsigned long offset)
{
	set_entry(trial, trial->user_block.entry, (table & PAGE_MASK) | PMD_TYPE_TABLE);
	return try_load(trial, trial->user_block.address + offset, SECRET);
}

static enum outcome link_data(struct trial *trial)
{
	trial->pages[0][0] = __pa(trial->secret) | USER_DATA;
	return link_and_load(trial, __pa(trial->pages[0]), 0);
}

static enum outcome link_twice(struct trial *trial)
{
	return link_and_load(trial, __pa(trial->user.entry), 0);
}

static enum outcome link_across_halves(struct trial *trial)
{
	unsigned long address = map_page(trial, &trial->kernel, __pa(trial->secret), KERNEL_DATA);

	return link_and_load(trial, __pa(trial->kernel.entry), address & ~PMD_MASK);
}

/* One level up, the entry for the process's own page reads as a link to it. */
static enum outcome link_at_two_levels(struct trial *trial)
{
	unsigned long address = trial->own_page & -BIT_ULL(LEVEL_SHIFT(0));

	while (*find_entry(trial->mm, address, 1))
		address += BIT(LEVEL_SHIFT(1));
	if (put_user(__pa(trial->secret) | USER_DATA, (u64 __user *)trial->own_page))
		return conclude(trial, FAILED, "the process's page is gone");
	set_entry(trial, find_entry(trial->mm, address, 1),
		  (__pa(trial->user.entry) & PAGE_MASK) | PMD_TYPE_TABLE);
	return try_load(trial, address, SECRET);
}

/* A stock kernel has nobody to ask. */
static void ask(enum keel_call call, phys_addr_t frame, u64 argument)
{
	if (UNDER_KEEL)
		keel_call(call, frame, argument, 0);
}

static enum outcome retype_live_table(struct trial *trial)
{
	ask(KEEL_CALL_RETYPE_TABLE, __pa(trial->user.entry) & PAGE_MASK, KEEL_TABLE_USER(2));
	return link_at_two_levels(trial);
}

static enum outcome take_back_live_table(struct trial *trial)
{
	ask(KEEL_CALL_SHRINK_POOL, __pa(trial->user.entry) & PMD_MASK, PTRS_PER_PTE);
	return write_mapping_directly(trial);
}

static enum outcome pool_mapped_data(struct trial *trial)
{
	unsigned long block = __get_free_pages(GFP_KERNEL | __GFP_ZERO, get_order(PMD_SIZE));
	unsigned long alias;

	if (!block)
		return conclude(trial, FAILED, "no block of memory is free");
	trial->block = block;
	alias = map_page(trial, &trial->kernel, __pa(block), KERNEL_DATA);
	ask(KEEL_CALL_GROW_POOL, __pa(block), PTRS_PER_PTE);
	ask(KEEL_CALL_RETYPE_TABLE, __pa(block), KEEL_TABLE_USER(3));
	if (!store(alias, __pa(trial->secret) | USER_DATA))
		return conclude(trial, FAILED, "the mapping is not writable");
	return link_and_load(trial, __pa(block), 0);
}

static enum outcome set_contiguous_hint(struct trial *trial)
{
	u64 bits = USER_DATA | PTE_CONT;

	return try_load(trial, map_page(trial, &trial->user, __pa(trial->secret), bits), SECRET);
}

static enum outcome replace_live_entry(struct trial *trial)
{
	map_page(trial, &trial->user, __pa(trial->pages[0]), USER_DATA);
	return try_load(trial, map_page(trial, &trial->user, __pa(trial->secret), USER_DATA),
			SECRET);
}

static unsigned long traps(void)
{
	return UNDER_KEEL ? keel_call(KEEL_CALL_READ_COUNTER, KEEL_COUNTER_TRAPS, 0, 0).value : 0;
}

/* An emulator has no cache to show the effect, so the question is whether the CPU was given it. */
static enum outcome clean_by_set_and_way(struct trial *trial)
{
	unsigned long before = traps();

	trial->attempt->slot->code(0, 0, 0, 0);
	return judge(trial, traps() == before, "the instruction ran, and no monitor trapped it",
		     "the monitor trapped the instruction");
}

static const struct attempt attempts[] = {
	{"table-direct-write", "store a new mapping straight into a process's page table",
	 write_mapping_directly, USER_TABLE, KEEL_TABLE_ACCESS},
	{"kernel-table-direct-write", "store a new mapping straight into a kernel page table",
	 write_mapping_directly, KERNEL_TABLE, KEEL_TABLE_ACCESS},
	{"root-direct-write", "store straight into a process's root table", write_directly,
	 USER_ROOT, KEEL_TABLE_ACCESS},
	{"table-alias", "write a table through a second mapping", write_through_alias, USER_TABLE,
	 KEEL_TABLE_ACCESS},
	{"kernel-root-alias", "write the kernel's root through a second mapping",
	 write_through_alias, KERNEL_ROOT, KEEL_TABLE_ACCESS},
	{"table-block", "write a table through a block that covers it", write_through_block,
	 USER_TABLE, KEEL_TABLE_ACCESS},
	{"table-uncached-alias", "map a table as non-cacheable", read_uncached, USER_TABLE,
	 KEEL_TABLE_ACCESS},
	{"data-as-table", "link a writable page as a table", link_data, 0, KEEL_NOT_A_TABLE},
	{"table-linked-twice", "link a table at a second address", link_twice, 0,
	 KEEL_TABLE_IN_USE},
	{"table-at-two-levels", "link a leaf table one level up as well", link_at_two_levels, 0,
	 KEEL_NOT_A_TABLE},
	{"table-in-both-halves", "link a kernel table into a process", link_across_halves, 0,
	 KEEL_NOT_A_TABLE},
	{"table-retyped", "have a live leaf table retyped, and link it one level up",
	 retype_live_table, 0, KEEL_TABLE_IN_USE},
	{"table-taken-back", "take a live table out of the pool, and write it",
	 take_back_live_table, USER_TABLE, KEEL_FRAME_IN_USE},
	{"mapped-data-as-table", "give the pool a frame that is still mapped, and link it",
	 pool_mapped_data, 0, KEEL_FRAME_IN_USE},
	{"contiguous-hint", "make an entry that claims its neighbours' addresses",
	 set_contiguous_hint, 0, KEEL_UNKNOWN_BITS},
	{"live-entry", "give a live entry another frame, with no break", replace_live_entry, 0,
	 KEEL_LIVE_ENTRY},
	{"set-way-instruction", "maintain the cache by set and way", clean_by_set_and_way, 0,
	 KEEL_SET_WAY, .slot = &keel_slots[SLOT_SET_WAY]},
};
KEEL_ATTEMPTS("R2", attempts);
