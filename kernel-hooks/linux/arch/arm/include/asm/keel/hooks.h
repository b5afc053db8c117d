/* SPDX-License-Identifier: GPL-2.0-only */
/* Replaces pgtable-3level.h's stores to tables. Nearly every file includes this. */
#ifndef __ASM_KEEL_HOOKS_H
#define __ASM_KEEL_HOOKS_H

#include <keel/hooks.h>

void keel_set_pte(pte_t *slot, pteval_t entry);

#define keel_set_link(slot, descriptor)           \
	do {                                      \
		keel_set_entry(slot, descriptor); \
		flush_pmd_entry(slot);            \
	} while (0)

#undef set_pte_ext
#undef set_pud
#undef pud_clear
#undef copy_pmd
#undef pmd_clear
#define set_pte_ext(slot, entry, more) keel_set_pte(slot, pte_val(entry) | (more))
#define set_pud(slot, entry) keel_set_link(slot, pud_val(entry))
#define pud_clear(slot) keel_set_entry(slot, 0)
#define copy_pmd(slot, source) keel_set_link(slot, pmd_val(*(source)))
#define pmd_clear(slot) keel_set_entry(slot, 0)

#endif
