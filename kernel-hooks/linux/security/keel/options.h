/* SPDX-License-Identifier: GPL-2.0-only */
/* Fails the build, by name, for a kernel option that Keel's rules cannot allow. */
#include <linux/build_bug.h>
#include <linux/kconfig.h>

#include <keel/compat.h>

#define NEEDS(option) static_assert(IS_ENABLED(option), "Keel needs " #option)
#define FORBIDS(option) static_assert(!IS_ENABLED(option), "Keel cannot allow " #option)
#define FORBIDS_NEW_CODE(option)                   \
	static_assert(!IS_ENABLED(option),         \
		      "Keel cannot allow " #option \
		      ": it runs code that the monitor has not admitted (R4)")

/* The monitor reads tables as little-endian. */
FORBIDS(CONFIG_CPU_BIG_ENDIAN);

/* The lock is taken where read-only data becomes read-only. */
#ifdef CONFIG_ARCH_HAS_STRICT_KERNEL_RWX
NEEDS(CONFIG_STRICT_KERNEL_RWX);
#else
NEEDS(CONFIG_DEBUG_RODATA);
#endif

/* SELinux's hooks would stay writable. */
FORBIDS(CONFIG_SECURITY_SELINUX_DISABLE);

/* An entry that is built on a stack is known by lying outside the linear map. */
#ifndef KEEL_HAS_OWN_TABLE_ALLOCATORS
NEEDS(CONFIG_VMAP_STACK);
#endif

/* Only the monitor writes CONTEXTIDR. */
FORBIDS(CONFIG_PID_IN_CONTEXTIDR);

/* A module's text has pages of its own, and its plan follows the layout with an exit section. */
#ifdef CONFIG_MODULES
NEEDS(CONFIG_MODULE_UNLOAD);
#ifdef CONFIG_ARCH_HAS_STRICT_MODULE_RWX
NEEDS(CONFIG_STRICT_MODULE_RWX);
#else
NEEDS(CONFIG_DEBUG_SET_MODULE_RONX);
#endif
#endif

FORBIDS_NEW_CODE(CONFIG_KPROBES);
FORBIDS_NEW_CODE(CONFIG_DYNAMIC_FTRACE);
FORBIDS_NEW_CODE(CONFIG_KGDB);
FORBIDS_NEW_CODE(CONFIG_BPF_JIT);
FORBIDS_NEW_CODE(CONFIG_KEXEC_CORE);
FORBIDS_NEW_CODE(CONFIG_HIBERNATION);

/* These run code outside the kernel's text, or call a higher level directly. */
FORBIDS(CONFIG_KVM);
FORBIDS(CONFIG_XEN);
FORBIDS(CONFIG_EFI);

/* These edit the linear map, or build tables of their own. */
FORBIDS(CONFIG_MEMORY_HOTPLUG);
FORBIDS(CONFIG_KASAN);
FORBIDS(CONFIG_KFENCE);
FORBIDS(CONFIG_DEBUG_PAGEALLOC);

/* These need contiguous hints, or a flush within a batch. */
FORBIDS(CONFIG_HUGETLBFS);
FORBIDS(CONFIG_PAGE_TABLE_CHECK);

/* Batches and block splits count on spinlocks that spin. */
FORBIDS(CONFIG_PREEMPT_RT);
