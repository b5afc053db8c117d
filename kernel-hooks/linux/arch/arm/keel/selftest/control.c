// SPDX-License-Identifier: GPL-2.0-only
/* A test monitor without its log check leaves those pages writable, which a block cannot be. */
#include <asm/tlbflush.h>

#include "internal.h"

extern const char keel_shared[];

static void split(unsigned long address)
{
	pmd_t *block = pmd_off_k(address);
	u64 *pages;
	size_t i;

	if (!pmd_sect(*block))
		return;
	pages = keel_boot_table();
	for (i = 0; i < PTRS_PER_PTE; i++)
		pages[i] = (pmd_val(*block) | PTE_TABLE_BIT) + i * PAGE_SIZE;
	dsb(ishst);
	keel_set_link(block, __pa(pages) | PMD_TYPE_TABLE);
	flush_tlb_all();
}

/* Just before the lock, once the kernel has made its own last change to these blocks. */
void keel_split_shared_block(void)
{
	if (!(keel_log.testing & KEEL_CHECK_LOG))
		return;
	split((unsigned long)keel_shared);
	split((unsigned long)keel_shared + KEEL_SHARED_SIZE - 1);
}
