// SPDX-License-Identifier: GPL-2.0-only
/* Fails the build, by name, for a kernel option that Keel's rules cannot allow. */
#include <linux/build_bug.h>
#include <linux/kconfig.h>

#define NEEDS(option) static_assert(IS_ENABLED(option), "Keel needs " #option)
#define FORBIDS(option) static_assert(!IS_ENABLED(option), "Keel cannot allow " #option)

/* The one table format that the monitor checks. */
NEEDS(CONFIG_ARM64_4K_PAGES);
NEEDS(CONFIG_ARM64_VA_BITS_48);
FORBIDS(CONFIG_CPU_BIG_ENDIAN);

/* The lock is taken where read-only data becomes read-only. */
NEEDS(CONFIG_STRICT_KERNEL_RWX);

/* No stack may lie in a block of the linear map while it is split. */
NEEDS(CONFIG_VMAP_STACK);

/* The walker would write to tables. */
FORBIDS(CONFIG_ARM64_HW_AFDBM);

/* These change TTBR1, TCR, SCTLR, CONTEXTIDR or VBAR while the kernel runs. */
FORBIDS(CONFIG_UNMAP_KERNEL_AT_EL0);
FORBIDS(CONFIG_ARM64_SW_TTBR0_PAN);
FORBIDS(CONFIG_ARM64_CNP);
FORBIDS(CONFIG_ARM64_MTE);
FORBIDS(CONFIG_ARM64_PTR_AUTH);
FORBIDS(CONFIG_ARM64_SME);
FORBIDS(CONFIG_ARM64_E0PD);
FORBIDS(CONFIG_PID_IN_CONTEXTIDR);
FORBIDS(CONFIG_MITIGATE_SPECTRE_BRANCH_HISTORY);

/* These add or patch code after the lock. */
FORBIDS(CONFIG_JUMP_LABEL);
FORBIDS(CONFIG_KPROBES);
FORBIDS(CONFIG_DYNAMIC_FTRACE);
FORBIDS(CONFIG_KGDB);
FORBIDS(CONFIG_BPF_JIT);
FORBIDS(CONFIG_KEXEC_CORE);
FORBIDS(CONFIG_HIBERNATION);

/* These run code outside the kernel's text, or call a higher level directly. */
FORBIDS(CONFIG_KVM);
FORBIDS(CONFIG_XEN);
FORBIDS(CONFIG_EFI);
FORBIDS(CONFIG_ARM_SDE_INTERFACE);

/* These edit the linear map, or build tables of their own. */
FORBIDS(CONFIG_MEMORY_HOTPLUG);
FORBIDS(CONFIG_KASAN);
FORBIDS(CONFIG_KFENCE);
FORBIDS(CONFIG_DEBUG_PAGEALLOC);

/* These need contiguous hints, their own ASIDs, or a flush within a batch. */
FORBIDS(CONFIG_HUGETLBFS);
FORBIDS(CONFIG_ARM_SMMU_V3_SVA);
FORBIDS(CONFIG_ARM64_ERRATUM_2645198);
FORBIDS(CONFIG_PAGE_TABLE_CHECK);

/* The gate's vectors use TPIDRRO_EL0, where 32-bit programs keep their thread pointer. */
FORBIDS(CONFIG_COMPAT);

/* Batches and block splits count on spinlocks that spin and masks that mask. */
FORBIDS(CONFIG_PREEMPT_RT);
FORBIDS(CONFIG_ARM64_PSEUDO_NMI);
