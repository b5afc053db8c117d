// SPDX-License-Identifier: GPL-2.0-only
/* The options that Keel's rules need or cannot allow, on arm64 alone. */
#include "options.h"

/* The one table format that the monitor checks. */
NEEDS(CONFIG_ARM64_4K_PAGES);
NEEDS(CONFIG_ARM64_VA_BITS_48);

/* The walker would write to tables. */
FORBIDS(CONFIG_ARM64_HW_AFDBM);

/* These change TTBR1, TCR, SCTLR or VBAR while the kernel runs. */
FORBIDS(CONFIG_UNMAP_KERNEL_AT_EL0);
FORBIDS(CONFIG_ARM64_SW_TTBR0_PAN);
FORBIDS(CONFIG_ARM64_CNP);
FORBIDS(CONFIG_ARM64_MTE);
FORBIDS(CONFIG_ARM64_PTR_AUTH);
FORBIDS(CONFIG_ARM64_SME);
FORBIDS(CONFIG_ARM64_E0PD);
FORBIDS(CONFIG_MITIGATE_SPECTRE_BRANCH_HISTORY);

/* These call a higher level directly. */
FORBIDS(CONFIG_ARM_SDE_INTERFACE);
FORBIDS(CONFIG_ARM64_SSBD);

/* These need their own ASIDs, or a flush within a batch. */
FORBIDS(CONFIG_ARM_SMMU_V3_SVA);
FORBIDS(CONFIG_ARM64_ERRATUM_2645198);

/* The gate's vectors use TPIDRRO_EL0, where 32-bit programs keep their thread pointer. */
FORBIDS(CONFIG_COMPAT);

/* Block splits count on masks that mask. */
FORBIDS(CONFIG_ARM64_PSEUDO_NMI);
