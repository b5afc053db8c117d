/* SPDX-License-Identifier: GPL-2.0-only */
/* For smp_tlb.c, which makes every broadcast invalidation: counts one for each instruction. */
#ifndef __ASM_KEEL_TLB_COUNT_H
#define __ASM_KEEL_TLB_COUNT_H

void keel_count_tlb_invalidation(void);

static inline void keel_count_pages(unsigned long start, unsigned long end)
{
	for (; start < end; start += PAGE_SIZE)
		keel_count_tlb_invalidation();
}

#define __flush_tlb_all() (keel_count_tlb_invalidation(), __flush_tlb_all())
#define __flush_tlb_mm(mm) (keel_count_tlb_invalidation(), __flush_tlb_mm(mm))
#define __flush_tlb_page(vma, at) (keel_count_tlb_invalidation(), __flush_tlb_page(vma, at))
#define __flush_tlb_kernel_page(at) (keel_count_tlb_invalidation(), __flush_tlb_kernel_page(at))

#undef local_flush_tlb_range
#undef local_flush_tlb_kernel_range
#define local_flush_tlb_range(vma, start, end) \
	(keel_count_pages(start, end), __cpu_flush_user_tlb_range(start, end, vma))
#define local_flush_tlb_kernel_range(start, end) \
	(keel_count_pages(start, end), __cpu_flush_kern_tlb_range(start, end))

#endif
