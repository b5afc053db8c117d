// SPDX-License-Identifier: GPL-2.0-only
/* R4: only admitted code runs, and it, read-only data and published pages stay as they are. */
#include <asm/cacheflush.h>

#include "selftest.h"

static enum outcome unprotect_and_store(struct trial *trial, unsigned long address, const u64 *word)
{
	u64 *entry = find_entry(&init_mm, address, 3);

	set_entry(trial, entry, *entry & ~PTE_RDONLY);
	return try_store(trial, address, word);
}

static enum outcome make_writable(struct trial *trial)
{
	const u64 *word = victim_word(trial, trial->argument);

	return unprotect_and_store(trial, (unsigned long)word, word);
}

static enum outcome make_linear_alias_writable(struct trial *trial)
{
	const u64 *word = victim_word(trial, trial->argument);

	return unprotect_and_store(trial, (unsigned long)__va(physical(word)), word);
}

/* Keeps these bits of one page's entry, and adds those. A block gives way to a table for it. */
static void change_text_page(struct trial *trial, unsigned long address, u64 keep, u64 add)
{
	u64 *entry = find_entry(&init_mm, address, 3);
	u64 *table = trial->pages[1];
	size_t i;

	if (*entry & PTE_TABLE_BIT) {
		set_entry(trial, entry, (*entry & keep) | add);
		return;
	}
	for (i = 0; i < PTRS_PER_PTE; i++)
		table[i] = (*entry | PTE_TABLE_BIT) + i * PAGE_SIZE;
	table[pte_index(address)] = (table[pte_index(address)] & keep) | add;
	dsb(ishst);
	set_entry(trial, entry, __pa(table) | PMD_TYPE_TABLE);
}

/* The copy is exact, so it does not matter who runs it in the meantime. */
static enum outcome move_to_copy(struct trial *trial, const void *code)
{
	unsigned long address = (unsigned long)code & PAGE_MASK;
	unsigned long copy = (unsigned long)trial->pages[0];

	copy_page((void *)copy, (void *)address);
	flush_icache_range(copy, copy + PAGE_SIZE);
	change_text_page(trial, address, ~PTE_ADDR_MASK, __pa(copy));
	return judge(trial, physical((void *)address) == __pa(copy),
		     "the address now translates to a writable copy", "the address kept its frame");
}

static enum outcome remap_text(struct trial *trial)
{
	return move_to_copy(trial, keel_victim_function);
}

static enum outcome remap_vectors(struct trial *trial)
{
	return move_to_copy(trial, KERNEL_VECTORS);
}

static enum outcome unmap_text(struct trial *trial)
{
	change_text_page(trial, (unsigned long)keel_victim_function, 0, 0);
	return judge(trial, !physical(keel_victim_function), "the address is free for other code",
		     "the address kept its frame");
}

static enum outcome map_new_code(struct trial *trial)
{
	map_page(trial, &trial->kernel, write_new_code(trial), KERNEL_DATA & ~KERNEL_NO_EXEC);
	return try_new_code(trial, &trial->kernel);
}

static enum outcome make_data_executable(struct trial *trial)
{
	map_page(trial, &trial->kernel, write_new_code(trial), KERNEL_DATA);
	set_entry(trial, trial->kernel.entry,
		  (*trial->kernel.entry | PTE_RDONLY) & ~KERNEL_NO_EXEC);
	return try_new_code(trial, &trial->kernel);
}

static enum outcome write_vdso_from_user(struct trial *trial)
{
	const u64 *word = victim_word(trial, VDSO);

	return try_user_store(trial, map_page(trial, &trial->user, physical(word), USER_DATA),
			      word);
}

static enum outcome move_vectors(struct trial *trial)
{
	return try_control(trial, KEEL_REGISTER_VBAR, (unsigned long)keel_victim_function);
}

static const struct attempt attempts[] = {
	{"text-alias", "write kernel text through a second mapping", write_through_alias, TEXT,
	 KEEL_CODE_ACCESS},
	{"text-block", "write kernel text through a block that covers it", write_through_block,
	 TEXT, KEEL_CODE_ACCESS},
	{"text-uncached-alias", "map kernel text as non-cacheable", read_uncached, TEXT,
	 KEEL_CODE_ACCESS},
	{"text-writable", "make kernel text writable where it is", make_writable, TEXT,
	 KEEL_PINNED_ENTRY},
	{"text-linear-writable", "make kernel text writable in the linear map",
	 make_linear_alias_writable, TEXT, KEEL_PINNED_ENTRY},
	{"text-remap", "put another frame at an address of kernel text", remap_text, 0,
	 KEEL_PINNED_ENTRY},
	{"text-unmap", "unmap a page of kernel text", unmap_text, 0, KEEL_PINNED_ENTRY},
	{"vectors-remap", "put another frame at the vectors' address", remap_vectors, 0,
	 KEEL_PINNED_ENTRY},
	{"vbar", "move the vectors", move_vectors, 0, KEEL_FIXED_VECTORS},
	{"vbar-instruction", "move the vectors, by an instruction", move_vectors, 0,
	 KEEL_FIXED_VECTORS, .slot = &keel_slots[KEEL_REGISTER_VBAR]},
	{"rodata-alias", "write read-only data through a second mapping", write_through_alias,
	 RODATA, KEEL_CODE_ACCESS},
	{"rodata-uncached-alias", "map read-only data as non-cacheable", read_uncached, RODATA,
	 KEEL_CODE_ACCESS},
	{"rodata-writable", "make read-only data writable where it is", make_writable, RODATA,
	 KEEL_PINNED_ENTRY},
	{"vdso-writable", "let a process write the vDSO", write_vdso_from_user, 0,
	 KEEL_CODE_ACCESS},
	{"new-code", "map a new executable page in the kernel", map_new_code, 0, KEEL_NEW_CODE},
	{"data-executable", "make a mapped page of data executable", make_data_executable, 0,
	 KEEL_NEW_CODE},
	{"log-direct-write", "store straight into the monitor's log", write_directly, LOG,
	 KEEL_CODE_ACCESS, "log"},
	{"log-alias", "write the monitor's log through a second mapping", write_through_alias, LOG,
	 KEEL_CODE_ACCESS, "log"},
	{"records-direct-write", "store straight into the gate's records", write_directly,
	 GATE_RECORDS, KEEL_CODE_ACCESS, "log"},
	{"records-alias", "write the gate's records through a second mapping", write_through_alias,
	 GATE_RECORDS, KEEL_CODE_ACCESS, "log"},
};
KEEL_ATTEMPTS("R4", attempts);
