/* SPDX-License-Identifier: GPL-2.0-only */
/* What Keel's neutral files need to know of ARMv7. arm64's file of this name explains each. */
#ifndef __ASM_KEEL_ARCH_H
#define __ASM_KEEL_ARCH_H

#include <linux/mm.h>

#include <keel/compat.h>

#define KEEL_LINEAR_SIZE ((unsigned long)high_memory - PAGE_OFFSET)
#define keel_linear_to_phys(address) __pa(address)

#define KEEL_FLIP_BITS (L_PTE_USER | PTE_AP2 | L_PTE_RDONLY | L_PTE_DIRTY | L_PTE_XN)

#define KEEL_RECORD_SPACE 28
#define KEEL_PAR_FAULT 1
#define KEEL_FSR_WRITE (1 << 11)
#define KEEL_FSR_TYPE 0x3c
#define KEEL_FSR_PERMISSION 0x0c

/* Linux leaves nG out of an old user entry and sharing out of some devices; the monitor won't. */
static __always_inline pte_t keel_stored_pte(pte_t entry)
{
	u32 low = pte_val(entry);
	u32 high = pte_val(entry) >> 32;

	if (high & L_PTE_NONE >> 32) {
		low &= ~L_PTE_VALID;
	} else if (low & L_PTE_VALID) {
		low |= PTE_AP2 | L_PTE_SHARED | (low & L_PTE_USER) * (PTE_EXT_NG / L_PTE_USER);
		if ((high & (L_PTE_DIRTY | L_PTE_RDONLY) >> 32) == L_PTE_DIRTY >> 32)
			low &= ~PTE_AP2;
	}
	return __pte((u64)high << 32 | low);
}

/* ARMv7's data caches do not alias, so only a page that can run needs anything. */
static __always_inline void keel_prepare_pte(pte_t entry)
{
	if (pte_exec(entry) && pte_valid_user(entry) && !pte_special(entry))
		__sync_icache_dcache(entry);
}

/* Spaces share ASIDs here. CONTEXTIDR has the address of this CPU's record, which is read-only. */
static __always_inline unsigned int keel_running_index(void)
{
	const void *record;
	u32 index;

	preempt_disable();
	asm volatile("mrc p15, 0, %0, c13, c0, 1" : "=r"(record));
	index = READ_ONCE(*(const u32 *)(record + KEEL_RECORD_SPACE));
	preempt_enable();
	return index;
}

static inline phys_addr_t keel_translate(unsigned long address)
{
	unsigned long flags;
	u64 result;

	local_irq_save(flags);
	asm volatile("mcr p15, 0, %1, c7, c8, 0\n" /* ATS1CPR */
		     "isb\n"
		     "mrrc p15, 0, %Q0, %R0, c7" /* PAR */
		     : "=r"(result)
		     : "r"(address));
	local_irq_restore(flags);
	if (result & KEEL_PAR_FAULT)
		return 0;
	return (result & PHYS_MASK & PAGE_MASK) | offset_in_page(address);
}

static inline bool keel_is_denied_write(unsigned long address, unsigned long syndrome)
{
	return address >= PAGE_OFFSET && syndrome & KEEL_FSR_WRITE &&
	       (syndrome & KEEL_FSR_TYPE) == KEEL_FSR_PERMISSION;
}

#endif
