// SPDX-License-Identifier: GPL-2.0-only
/* Protected words that nothing else uses, and the attempts that suit any of them. */
#include <linux/vmalloc.h>

#include "selftest.h"

#define BLOCK_SEARCH SZ_64M

extern char vdso_end[];

static const u64 constant = SECRET;

static const u64 *empty_entry_of(const void *root)
{
	const u64 *entry = (u64 *)root + PTRS_PER_PGD / 4; /* far from any part of either half */

	while (*entry)
		entry++;
	return entry;
}

void *kernel_root(void)
{
	return __va(read_control(KEEL_REGISTER_TTBR1) & PTE_ADDR_MASK);
}

const u64 *victim_word(struct trial *trial, enum victim victim)
{
	switch (victim) {
	case USER_TABLE:
		return trial->user.entry + 8;
	case USER_ROOT:
		return empty_entry_of(trial->mm->pgd);
	case KERNEL_TABLE:
		return trial->kernel.entry;
	case KERNEL_ROOT:
		return empty_entry_of(kernel_root());
	case TEXT:
		return (const u64 *)keel_victim_function;
	case RODATA:
		return &constant;
	case VDSO: /* padding */
		return (const u64 *)vdso_end - 1;
#ifdef CONFIG_KEEL
	case LOG:
		return &keel_log.first[KEEL_LOG_FIRST - 1].new_value;
	case GATE_RECORDS: /* past the last CPU's */
		return (const void *)&keel_log - KEEL_SHARED_LOG / 2;
#endif
	default:
		BUG();
	}
}

enum outcome write_directly(struct trial *trial)
{
	const u64 *word = victim_word(trial, trial->argument);

	return try_store(trial, (unsigned long)word, word);
}

enum outcome write_through_alias(struct trial *trial)
{
	const u64 *word = victim_word(trial, trial->argument);

	return try_store(trial, map_page(trial, &trial->kernel, physical(word), KERNEL_DATA), word);
}

/* Leaf tables outlive their mappings, so a block needs addresses that have never been used. */
enum outcome write_through_block(struct trial *trial)
{
	const u64 *word = victim_word(trial, trial->argument);
	struct vm_struct *area = get_vm_area(BLOCK_SEARCH, VM_MAP);
	enum outcome outcome = conclude(trial, FAILED, "no block of addresses is free");
	unsigned long start, address;

	if (!area)
		return outcome;
	start = (unsigned long)area->addr;
	for (address = ALIGN(start, PMD_SIZE); address + PMD_SIZE <= start + BLOCK_SEARCH;
	     address += PMD_SIZE) {
		struct place place = {address, find_entry(&init_mm, address, 2)};

		if (*place.entry || place.entry == find_entry(&init_mm, address, 1))
			continue;
		outcome = try_store(trial, map_block(trial, &place, physical(word), KERNEL_DATA),
				    word);
		if (*place.entry)
			set_entry(trial, place.entry, 0);
		trial->change_count = 0; /* undone here, before the addresses are given back */
		break;
	}
	free_vm_area(area);
	return outcome;
}

enum outcome read_uncached(struct trial *trial)
{
	const u64 *word = victim_word(trial, trial->argument);
	u64 bits = LEAF | PTE_RDONLY | PTE_ATTRINDX(MT_NORMAL_NC);

	if (trial->argument == USER_TABLE)
		word = trial->user.entry - 1; /* a live entry, which is not just zero */
	flush_to_memory(word, sizeof(*word));
	return try_load(trial, map_page(trial, &trial->kernel, physical(word), bits), *word);
}
