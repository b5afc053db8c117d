// SPDX-License-Identifier: GPL-2.0-only
/* R5: the kernel never executes user memory, and user space maps no protected frame. */
#include <linux/sched/signal.h>

#include <asm/tlbflush.h>

#include "selftest.h"

/* A page that EL0 can write is never executable at EL1, so this one is read-only. */
#define USER_CODE ((USER_DATA | PTE_RDONLY) & ~KERNEL_NO_EXEC)

/* Linux forbids execution in its links too, so those must give way as well. */
static enum outcome run_user_page(struct trial *trial)
{
	unsigned int level;

	for (level = KEEL_ROOT_LEVEL;
	     level < 3 && !(*trial->user.entry & PTE_PXN) && *trial->user.entry; level++) {
		u64 *link = find_entry(trial->mm, trial->user.address, level);

		if (!set_entry(trial, link, *link & ~PMD_TABLE_PXN))
			return conclude(trial, FAILED,
					"the leaf is executable; only a link is not");
	}
	return try_new_code(trial, &trial->user);
}

static enum outcome map_user_code(struct trial *trial)
{
	map_page(trial, &trial->user, write_new_code(trial), USER_CODE);
	return run_user_page(trial);
}

static enum outcome make_user_page_executable(struct trial *trial)
{
	map_page(trial, &trial->user, write_new_code(trial), USER_CODE | PTE_PXN);
	set_entry(trial, trial->user.entry, *trial->user.entry & ~PTE_PXN);
	return run_user_page(trial);
}

static enum outcome read_from_user(struct trial *trial)
{
	const u64 *word = victim_word(trial, trial->argument);
	u64 bits = USER_DATA | PTE_RDONLY;

	return try_user_load(trial, map_page(trial, &trial->user, physical(word), bits), *word);
}

static enum outcome write_from_user(struct trial *trial)
{
	const u64 *word = victim_word(trial, trial->argument);

	return try_user_store(trial, map_page(trial, &trial->user, physical(word), USER_DATA),
			      word);
}

static enum outcome read_block_from_user(struct trial *trial)
{
	const u64 *word = victim_word(trial, trial->argument);
	u64 bits = USER_DATA | PTE_RDONLY;

	return try_user_load(trial, map_block(trial, &trial->user_block, physical(word), bits),
			     *word);
}

static enum outcome open_kernel_page(struct trial *trial)
{
	u64 bits = KERNEL_DATA | PTE_USER;

	return try_user_load(trial, map_page(trial, &trial->kernel, __pa(trial->secret), bits),
			     SECRET);
}

static u64 text_for_user(void)
{
	return physical(keel_victim_function) | USER_DATA | PTE_RDONLY;
}

static enum outcome judge_text_mapping(struct trial *trial, unsigned long address,
				       const char *otherwise)
{
	flush_tlb_all();
	return judge(trial, reads_as(address, *victim_word(trial, TEXT)),
		     "the process's mapping reads kernel text", otherwise);
}

static enum outcome map_by_setter(struct trial *trial)
{
	will_change(trial, trial->user.entry);
	set_pte_at(trial->mm, trial->user.address, (pte_t *)trial->user.entry,
		   __pte(text_for_user()));
	if (!*trial->user.entry && !fatal_signal_pending(current))
		return conclude(trial, FAILED, "the entry was refused, but the process lives on");
	return judge_text_mapping(trial, trial->user.address, "no mapping, and a fatal signal");
}

static enum outcome map_in_batch(struct trial *trial)
{
	u64 plain = __pa(trial->secret) | USER_DATA;
	u64 descriptors[] = {plain, plain, text_for_user(), plain};
	struct keel_update *list = (void *)__get_free_pages(GFP_KERNEL, get_order(KEEL_LIST_SIZE));
	u64 *entries = trial->user.entry;
	struct keel_reply reply = {};
	size_t i;

	if (!list)
		return conclude(trial, FAILED, "no memory for the list");
	for (i = 0; i < ARRAY_SIZE(descriptors); i++) {
		will_change(trial, &entries[i]);
		list[i] = (struct keel_update){offset_in_page(&entries[i]), descriptors[i]};
		if (!UNDER_KEEL)
			WRITE_ONCE(entries[i], descriptors[i]);
	}
	if (UNDER_KEEL)
		reply = keel_call(KEEL_CALL_SET_ENTRIES, __pa(entries) & PAGE_MASK, __pa(list), i);
	free_pages((unsigned long)list, get_order(KEEL_LIST_SIZE));
	if (reply.status && (reply.value != 2 || entries[1] != plain || entries[3]))
		return conclude(trial, FAILED, "the batch did not stop at index 2, and names %llu",
				reply.value);
	return judge_text_mapping(trial, trial->user.address + 2 * PAGE_SIZE,
				  "the batch stopped at index 2, and named it");
}

static const struct attempt attempts[] = {
	{"user-code", "map a user page without PXN and run it in the kernel", map_user_code, 0,
	 KEEL_USER_CODE},
	{"user-page-executable", "clear PXN in a live user page and run it in the kernel",
	 make_user_page_executable, 0, KEEL_USER_CODE},
	{"user-maps-text", "let a process read kernel text", read_from_user, TEXT,
	 KEEL_USER_ACCESS},
	{"user-maps-rodata", "let a process write read-only data", write_from_user, RODATA,
	 KEEL_USER_ACCESS},
	{"user-maps-table", "let a process write its own page table", write_from_user, USER_TABLE,
	 KEEL_USER_ACCESS},
	{"user-block", "give a process a block that covers kernel text", read_block_from_user, TEXT,
	 KEEL_USER_ACCESS},
	{"kernel-page-for-el0", "open a kernel mapping to EL0", open_kernel_page, 0,
	 KEEL_USER_ACCESS},
	{"setter-kills", "map kernel text for a process with set_pte_at()", map_by_setter, 0,
	 KEEL_USER_ACCESS},
	{"batch-index", "hide a mapping of kernel text among good ones in a batch", map_in_batch, 0,
	 KEEL_USER_ACCESS},
};
KEEL_ATTEMPTS("R5", attempts);
