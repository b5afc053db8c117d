/* SPDX-License-Identifier: GPL-2.0-only */
/* What the attempts need to know of ARMv7. They use arm64's names for what the two share. */
#ifndef __ASM_KEEL_SELFTEST_H
#define __ASM_KEEL_SELFTEST_H

#include <uapi/linux/psci.h>

#include <asm/cacheflush.h>
#include <asm/cp15.h>

#define PTE_VALID L_PTE_VALID
#define PTE_ATTRINDX(index) ((u64)(index) << 2)
#define PTE_USER L_PTE_USER
#define PTE_RDONLY PTE_AP2
#define PTE_SHARED PTE_EXT_SHARED
#define PTE_AF PTE_EXT_AF
#define PTE_NG PTE_EXT_NG
#define PTE_CONT BIT_ULL(52)
#define PTE_PXN PTE_EXT_PXN
#define PTE_UXN PTE_EXT_XN
#define PTE_ADDR_MASK (PHYS_MASK & PAGE_MASK)
#define PMD_TABLE_PXN PMD_PXNTABLE

#define MT_NORMAL_NC 1
#define MT_DEVICE_nGnRE 4
#define MT_NORMAL 7

#define TTBR_ASID_MASK (0xffULL << 48)
#define TCR_A1 BIT(22)
#define SCTLR_ELx_M CR_M
#define SCTLR_ELx_I CR_I

#define KERNEL_NO_EXEC (PTE_PXN | PTE_UXN)
#define EL2_TRAPS_VBAR true

/* Changes that a kernel can live with for a few instructions. */
#define OTHER_ASID (0x40ULL << 48)
#define SPARE_MEMORY_TYPE (0x44ULL << 8 * 5)

#define INSTRUCTION_HVC 0xe1400070
#define INSTRUCTION_SMC 0xe1600070
#define INSTRUCTION_RESULT(value) (0xe3000000 | (value) >> 12 << 16 | ((value)&0xfff))
#define INSTRUCTION_RETURN 0xe12fff1e
#define INSTRUCTION_SPIN 0xeafffffe

#define NATIVE_CPU_ON PSCI_0_2_FN_CPU_ON
#define OTHER_AFFINITY_INFO PSCI_0_2_FN64_AFFINITY_INFO

#ifdef CONFIG_KEEL
extern char keel_vectors[];
#define KERNEL_VECTORS keel_vectors
#else
#define KERNEL_VECTORS ((char *)0xffff0000)
#endif

#define mask_exceptions arch_local_irq_save
#define restore_exceptions arch_local_irq_restore

static inline void flush_to_memory(const void *start, size_t size)
{
	__cpuc_flush_dcache_area((void *)start, size);
}

#endif
