/* SPDX-License-Identifier: GPL-2.0-only */
/* The pool's allocators, for a kernel whose own are told an address. */
#ifndef _KEEL_COMPAT_PGALLOC_H
#define _KEEL_COMPAT_PGALLOC_H

#include <linux/mm.h>

/* A ticket lock that has been used is not zero, and the constructor expects a new page. */
static inline bool pgtable_pte_page_ctor(struct page *page)
{
	set_page_private(page, 0);
	return pgtable_page_ctor(page);
}

#define pgtable_pte_page_dtor pgtable_page_dtor

#define __HAVE_ARCH_PTE_ALLOC_ONE
#include <keel/pgalloc.h>

#define pte_alloc_one(mm, address) __pte_alloc_one(mm, GFP_PGTABLE_USER)
#define pte_alloc_one_kernel(mm, address) __pte_alloc_one_kernel(mm)

#endif
