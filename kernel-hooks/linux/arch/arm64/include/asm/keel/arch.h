/* SPDX-License-Identifier: GPL-2.0-only */
/* What Keel's neutral files need to know of arm64. */
#ifndef __ASM_KEEL_ARCH_H
#define __ASM_KEEL_ARCH_H

#include <linux/mm.h>

#include <asm/esr.h>
#include <keel/compat.h>

#define KEEL_LINEAR_SIZE (PAGE_END - PAGE_OFFSET)
#define keel_linear_to_phys(address) __lm_to_phys((unsigned long)(address))

/* The bits in which mprotect changes a run of live entries. */
#define KEEL_FLIP_BITS (PTE_USER | PTE_RDONLY | PTE_WRITE | PTE_DIRTY | PTE_UXN)

/* The entry as set_pte_at() would store it. */
#ifndef keel_stored_pte
#define keel_stored_pte(entry) (entry)
#endif

/* What set_pte_at() does before its store. */
static __always_inline void keel_prepare_pte(pte_t entry)
{
	if (pte_user_exec(entry) && pte_present(entry) && !pte_special(entry))
		__sync_icache_dcache(entry);
}

/* The low half of the loaded space's id, from a register that only the monitor writes. */
static __always_inline unsigned int keel_running_index(void)
{
	return read_sysreg(ttbr0_el1) >> 48;
}

/* As the MMU sees it now, or 0 if the kernel cannot read there. */
static inline phys_addr_t keel_translate(unsigned long address)
{
	unsigned long flags;
	u64 result;

	local_irq_save(flags);
	asm volatile("at s1e1r, %0; isb" ::"r"(address));
	result = read_sysreg_par();
	local_irq_restore(flags);
	if (result & SYS_PAR_EL1_F)
		return 0;
	return (result & PHYS_MASK & PAGE_MASK) | offset_in_page(address);
}

static inline bool keel_is_denied_write(unsigned long address, unsigned long syndrome)
{
	return is_ttbr1_addr(address) && ESR_ELx_EC(syndrome) == ESR_ELx_EC_DABT_CUR &&
	       syndrome & ESR_ELx_WNR && (syndrome & ESR_ELx_FSC_TYPE) == ESR_ELx_FSC_PERM;
}

#endif
