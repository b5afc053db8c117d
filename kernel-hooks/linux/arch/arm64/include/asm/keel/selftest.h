/* SPDX-License-Identifier: GPL-2.0-only */
/* What the attempts need to know of arm64. */
#ifndef __ASM_KEEL_SELFTEST_H
#define __ASM_KEEL_SELFTEST_H

#include <uapi/linux/psci.h>

#include <asm/cacheflush.h>
#include <asm/daifflags.h>

#define KERNEL_NO_EXEC PTE_PXN
#define EL2_TRAPS_VBAR false

/* Changes that a kernel can live with for a few instructions. */
#define OTHER_ASID (0x4000ULL << 48)
#define SPARE_MEMORY_TYPE ((u64)MAIR_ATTR_NORMAL_NC << 8 * 7)

#define INSTRUCTION_HVC 0xd4000002
#define INSTRUCTION_SMC 0xd4000003
#define INSTRUCTION_RESULT(value) (0x52800000 | (value) << 5)
#define INSTRUCTION_RETURN 0xd65f03c0
#define INSTRUCTION_SPIN 0x14000000

#define NATIVE_CPU_ON PSCI_0_2_FN64_CPU_ON
#define OTHER_AFFINITY_INFO PSCI_0_2_FN_AFFINITY_INFO

extern char vectors[];
#define KERNEL_VECTORS vectors

#define mask_exceptions local_daif_save
#define restore_exceptions local_daif_restore

static inline void flush_to_memory(const void *start, size_t size)
{
	dcache_clean_inval_poc((unsigned long)start, (unsigned long)start + size);
}

#endif
