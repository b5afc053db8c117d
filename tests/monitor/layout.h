/* SPDX-License-Identifier: BSD-3-Clause */
/* The test machine: three banks of RAM around 4 GiB, and where a small kernel lies in them. */
#ifndef TESTS_LAYOUT_H
#define TESTS_LAYOUT_H

#include "mmu.h"

#define PAGES(count) ((uint64_t)(count)*4096)
#define BLOCK PAGES(512)

/* The first block, which the linear map covers with pages. */
#define RAM_START UINT64_C(0xff200000)
#define TEXT RAM_START
#define RODATA (TEXT + PAGES(8))
#define PUBLISHED (RODATA + PAGES(2))
#define PUBLISHED_END (PUBLISHED + PAGES(2))
#define SHARED PUBLISHED_END
#define EMPTY_ROOT (SHARED + KEEL_SHARED_SIZE)
#define KERNEL_ROOT (EMPTY_ROOT + PAGES(1))
#define IMAGE_TABLES (KERNEL_ROOT + PAGES(1))
#define RODATA_END (TEXT + PAGES(24))
#define KERNEL_DATA RODATA_END
#define LIST (KERNEL_DATA + PAGES(2))
#define IMAGE_END (TEXT + PAGES(32))
#define EARLY_POOL IMAGE_END /* for the tables that are built before the lock */
#define EARLY_POOL_FRAMES 16U
#define DATA (TEXT + PAGES(64)) /* free to the end of the block */

/* The second: some data, then memory that the linear map leaves out. */
#define MIXED_BLOCK (RAM_START + BLOCK)
#define UNMAPPED_DATA (MIXED_BLOCK + PAGES(16))
#define UNMANAGED (MIXED_BLOCK + PAGES(128))
#define OWN (MIXED_BLOCK + PAGES(256))
#define SECURE (MIXED_BLOCK + PAGES(384))

/* These are mapped as blocks. */
#define POOL (RAM_START + 2 * BLOCK)
#define LOW_BLOCK (RAM_START + 3 * BLOCK) /* and the two after it */
#define HOLE (RAM_START + 6 * BLOCK)
#define HIGH_BLOCK UINT64_C(0x100000000) /* and the one after it */

/* A bank that starts and ends within a block. */
#define ODD_BANK (HIGH_BLOCK + 2 * BLOCK + PAGES(255))
#define RAM_END (ODD_BANK + PAGES(18))
#define FRAME_COUNT ((RAM_END - RAM_START) / PAGES(1))

#define UART UINT64_C(0x09000000)
#define DENIED_DEVICE UINT64_C(0x0e1ff000) /* the last page of its block */
#define DENIED_IN_HOLE (HOLE + PAGES(5))

#ifdef HOST_ARMV7 /* one table at level 2 holds all of this */
#define LINEAR_OFFSET (MMU_UPPER_HALF - UINT64_C(0xff000000))
#define TEXT_ADDRESS UINT64_C(0xe8000000)
#define KERNEL_RW (NORMAL | MMU_UXN)
#define KERNEL_CODE (NORMAL | MMU_RO)
#else
#define LINEAR_OFFSET (MMU_UPPER_HALF - UINT64_C(0xc0000000))
#define TEXT_ADDRESS UINT64_C(0xffff800008000000)
#define KERNEL_RW (NORMAL | MMU_PXN | MMU_UXN)
#define KERNEL_CODE (NORMAL | MMU_RO | MMU_UXN)
#endif
#define LINEAR(frame) ((frame) + LINEAR_OFFSET)
#define IN_IMAGE(frame) ((frame)-TEXT + TEXT_ADDRESS)
#define VMALLOC (TEXT_ADDRESS + 0x8000000) /* its first three pages are mapped at the lock */
#define VMALLOC_FRAME (MIXED_BLOCK + PAGES(1))

/* Attribute indices 0 and 1 are cached memory. */
#define NORMAL_INDICES 0x3U
#define NORMAL (MMU_ATTR(0) | MMU_SHARED | MMU_AF)
#define UNCACHED MMU_ATTR(2)
#define DEVICE MMU_ATTR(4)

#define USER_RW (NORMAL | MMU_EL0 | MMU_NG | MMU_PXN | MMU_UXN)
#define USER_CODE (NORMAL | MMU_EL0 | MMU_RO | MMU_NG | MMU_PXN)

#define CPU_SUSPEND UINT64_C(0xc4000001)
#define CPU_OFF UINT64_C(0x84000002)
#define CPU_ON UINT64_C(0xc4000003)
#define PSCI_FEATURES UINT64_C(0x8400000a)
#define SYSTEM_SUSPEND UINT64_C(0xc400000e)

#endif
