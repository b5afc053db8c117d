// SPDX-License-Identifier: GPL-2.0-only
/* The options that Keel's rules need or cannot allow, on ARMv7 alone. */
#include "options.h"

/* The one table format that the monitor checks, with the kernel's half under TTBR1. */
NEEDS(CONFIG_ARM_LPAE);
FORBIDS(CONFIG_VMSPLIT_1G);
FORBIDS(CONFIG_VMSPLIT_3G_OPT);

/* The linear map's leaves must be shareable, and CPUs start through the monitor. */
NEEDS(CONFIG_SMP);
NEEDS(CONFIG_ARM_PSCI);

/* Text and read-only data each have blocks of their own, and the layout names the vDSO. */
NEEDS(CONFIG_DEBUG_ALIGN_RODATA);
NEEDS(CONFIG_VDSO);

/* The gate is entered in ARM state, and its vectors borrow FIQ mode's registers. */
FORBIDS(CONFIG_THUMB2_KERNEL);
FORBIDS(CONFIG_FIQ);

/* These need the page of high vectors, which is outside the kernel's text. */
FORBIDS(CONFIG_KUSER_HELPERS);
FORBIDS(CONFIG_HARDEN_BRANCH_HISTORY);

/* These map kernel pages under TTBR0, edit the linear map, or move physical memory. */
FORBIDS(CONFIG_HIGHMEM);
FORBIDS(CONFIG_DMA_CMA);
FORBIDS(CONFIG_ARM_PV_FIXUP);

/* Modules lie in vmalloc space, out of a branch's reach. */
#ifdef CONFIG_MODULES
NEEDS(CONFIG_ARM_MODULE_PLTS);
#endif

/* These turn a CPU's cache or MMU off, or run code from other memory. */
FORBIDS(CONFIG_MCPM);
FORBIDS(CONFIG_HAVE_TCM);

/* A handle carries the address of its terms in 64 bits. */
FORBIDS(CONFIG_ANDROID_BINDER_IPC_32BIT);

/* The monitor's own TLB invalidations lack this workaround. */
FORBIDS(CONFIG_ARM_ERRATA_798181);
