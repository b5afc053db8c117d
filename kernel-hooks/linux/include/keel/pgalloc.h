/* SPDX-License-Identifier: GPL-2.0-only */
/* Takes the place of asm-generic/pgalloc.h: every table comes from the pool, already empty. */
#ifndef _KEEL_PGALLOC_H
#define _KEEL_PGALLOC_H

#include <linux/mm.h>

#define GFP_PGTABLE_KERNEL (GFP_KERNEL | __GFP_ZERO)
#define GFP_PGTABLE_USER (GFP_PGTABLE_KERNEL | __GFP_ACCOUNT)

/* These may sleep. Levels run from the root's to 3. */
struct page *keel_alloc_user_table(unsigned int level);
struct page *keel_alloc_kernel_table(unsigned int level);

static inline struct page *keel_alloc_table_for(struct mm_struct *mm, unsigned int level)
{
	return mm == &init_mm ? keel_alloc_kernel_table(level) : keel_alloc_user_table(level);
}

static inline void *keel_table_address(struct page *page)
{
	return page ? page_address(page) : NULL;
}

static inline struct page *keel_construct(struct page *page, bool (*constructor)(struct page *))
{
	if (!page || constructor(page))
		return page;
	keel_free_table(page);
	return NULL;
}

static inline pte_t *__pte_alloc_one_kernel(struct mm_struct *mm)
{
	return keel_table_address(keel_alloc_kernel_table(3));
}

static inline pgtable_t __pte_alloc_one(struct mm_struct *mm, gfp_t unused)
{
	return keel_construct(keel_alloc_user_table(3), pgtable_pte_page_ctor);
}

#ifndef __HAVE_ARCH_PTE_ALLOC_ONE
#define pte_alloc_one_kernel __pte_alloc_one_kernel
#define pte_alloc_one(mm) __pte_alloc_one(mm, GFP_PGTABLE_USER)
#endif

static inline pmd_t *pmd_alloc_one(struct mm_struct *mm, unsigned long address)
{
	struct page *page = keel_alloc_table_for(mm, 2);

	return keel_table_address(keel_construct(page, pgtable_pmd_page_ctor));
}

static inline void pte_free_kernel(struct mm_struct *mm, pte_t *table)
{
	keel_free_table(virt_to_page(table));
}

static inline void pte_free(struct mm_struct *mm, struct page *table)
{
	pgtable_pte_page_dtor(table);
	keel_free_table(table);
}

static inline void pmd_free(struct mm_struct *mm, pmd_t *table)
{
	pgtable_pmd_page_dtor(virt_to_page(table));
	keel_free_table(virt_to_page(table));
}

#if CONFIG_PGTABLE_LEVELS > 3
static inline pud_t *pud_alloc_one(struct mm_struct *mm, unsigned long address)
{
	return keel_table_address(keel_alloc_table_for(mm, 1));
}

static inline void pud_free(struct mm_struct *mm, pud_t *table)
{
	keel_free_table(virt_to_page(table));
}
#endif

#endif
