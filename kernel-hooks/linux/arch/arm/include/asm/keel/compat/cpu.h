/* SPDX-License-Identifier: GPL-2.0-only */
/* Linux 6.1's names for ARMv7's tables and counter, over those of 4.9. */
#ifndef __ASSEMBLY__
#include <linux/mm.h>

#define FDT_FIXED_SIZE 0 /* the device tree is read through the linear map */
#define pmd_off_k(address) pmd_offset(pud_offset(pgd_offset_k(address), address), address)
#define __arch_counter_get_cntvct arch_counter_get_cntvct
#endif
