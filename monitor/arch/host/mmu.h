/* SPDX-License-Identifier: BSD-3-Clause */
/*
 * Descriptors as the hardware reads them. This repeats core/descriptor.h on purpose: a mistake
 * there must not be one in the model too.
 */
#ifndef HOST_MMU_H
#define HOST_MMU_H

#include "base.h"

#define MMU_SLOTS UINT64_C(512)

#ifdef HOST_ARMV7
#define MMU_ROOT_LEVEL 1U
#define MMU_UPPER_HALF UINT64_C(0xc0000000)
#define MMU_LAST_ADDRESS UINT32_MAX
#define MMU_OUTPUT (BIT(40) - BIT(12))
#define MMU_STOPS_KERNEL (MMU_PXN | MMU_UXN) /* either is enough */
#else
#define MMU_ROOT_LEVEL 0U
#define MMU_UPPER_HALF UINT64_C(0xffff000000000000)
#define MMU_LAST_ADDRESS UINT64_MAX
#define MMU_OUTPUT (BIT(48) - BIT(12))
#define MMU_STOPS_KERNEL MMU_PXN
#endif

#define MMU_VALID UINT64_C(1)
#define MMU_BLOCK UINT64_C(1)
#define MMU_PAGE UINT64_C(3)
#define MMU_TABLE UINT64_C(3)
#define MMU_ATTR(index) ((uint64_t)(index) << 2)
#define MMU_EL0 BIT(6)
#define MMU_RO BIT(7)
#define MMU_SHARED (UINT64_C(3) << 8)
#define MMU_AF BIT(10)
#define MMU_NG BIT(11)
#define MMU_CONTIGUOUS BIT(52)
#define MMU_PXN BIT(53)
#define MMU_UXN BIT(54)

/* The bytes that one entry at this level translates. */
static inline uint64_t mmu_span(unsigned int level)
{
	return BIT(39 - 9 * level);
}

static inline bool mmu_is_table(uint64_t descriptor, unsigned int level)
{
	return level != 3 && (descriptor & 3) == MMU_TABLE;
}

#endif
