/* SPDX-License-Identifier: GPL-2.0-only */
/* Linux 6.1's names for arm64's registers, descriptors and caches, over those of 4.9. */
#ifdef __ASSEMBLY__
/* clang-format off */
#define CPACR_EL1_FPEN_EL1EN (1 << 20)
#define CPACR_EL1_FPEN_EL0EN (1 << 21)

	.macro	reset_amuserenr_el0 scratch	// these kernels know of no activity monitors
	.endm
/* clang-format on */
#else
#include <linux/mm.h>

#include <asm/alternative.h>
#include <asm/cacheflush.h>
#include <asm/insn.h>

extern phys_addr_t __fdt_pointer;

#undef ALTERNATIVE_CB
#ifdef ARM64_CB_PATCH
#define ALTERNATIVE_CB(instruction, capability, patch) \
	__ALTERNATIVE_CFG_CB(instruction, ARM64_CB_PATCH, 1, patch)
#else /* a call stays a branch to the gate, which has the HVC */
#define ALTERNATIVE_CB(instruction, capability, patch) instruction
#endif

/* The linear map ends the address space, and is never mapped by pages throughout. */
#define PAGE_END 0UL
#define rodata_full (*(bool[]){false})
#define is_ttbr1_addr(address) ((address) >= VA_START)
#define __lm_to_phys(address) (((address) & ~PAGE_OFFSET) + PHYS_OFFSET)
#define pmd_off_k(address) pmd_offset(pud_offset(pgd_offset_k(address), address), address)

#undef PTE_ADDR_MASK
#define PTE_ADDR_MASK (PHYS_MASK & PAGE_MASK)
#undef TTBR_ASID_MASK
#define TTBR_ASID_MASK GENMASK_ULL(63, 48)
#define PMD_TABLE_PXN BIT_ULL(59)
#define MAIR_ATTR_NORMAL_NC 0x44

#define read_sysreg_par() read_sysreg(par_el1)
#undef SYS_PAR_EL1_F
#define SYS_PAR_EL1_F 1
#define __arch_counter_get_cntvct arch_counter_get_cntvct

#define local_daif_save()                                       \
	({                                                      \
		unsigned long keel_masks = read_sysreg(daif);   \
		asm volatile("msr daifset, #0xf" ::: "memory"); \
		keel_masks;                                     \
	})
#define local_daif_restore(masks) asm volatile("msr daif, %0" ::"r"(masks) : "memory")

#define caches_clean_inval_pou flush_icache_range
#define dcache_clean_inval_poc(start, end) __flush_dcache_area((void *)(start), (end) - (start))
#define dcache_inval_poc dcache_clean_inval_poc

#define SYS_SCTLR_EL1 sys_reg(3, 0, 1, 0, 0)
#define SYS_TTBR0_EL1 sys_reg(3, 0, 2, 0, 0)
#define SYS_TTBR1_EL1 sys_reg(3, 0, 2, 0, 1)
#define SYS_TCR_EL1 sys_reg(3, 0, 2, 0, 2)
#define SYS_MAIR_EL1 sys_reg(3, 0, 10, 2, 0)
#define SYS_VBAR_EL1 sys_reg(3, 0, 12, 0, 0)
#define SYS_DC_CISW sys_reg(1, 0, 7, 14, 2)
#endif

#if !defined(__ASSEMBLY__) && defined(KEEL_HAS_OWN_TABLE_ALLOCATORS)
#include <asm/pgtable.h>

	/* As set_pte_at() would store it: only a dirty page that may be written is not read-only.
	 */
	static inline pte_t
	keel_derive_pte(pte_t entry)
{
	if (!pte_present(entry))
		return entry;
	if (pte_write(entry) && pte_sw_dirty(entry))
		return __pte(pte_val(entry) & ~PTE_RDONLY);
	return __pte(pte_val(entry) | PTE_RDONLY);
}

/* Fork has made the child's copy clean or write-protected, unless it never could be written. */
static inline pte_t keel_derive_forked_pte(pte_t entry)
{
	return likely(pte_present(entry)) ? __pte(pte_val(entry) | PTE_RDONLY) : entry;
}

#define keel_forked_pte keel_derive_forked_pte
#define keel_stored_pte keel_derive_pte
#define __sync_icache_dcache(entry) __sync_icache_dcache(entry, 0)
#endif
