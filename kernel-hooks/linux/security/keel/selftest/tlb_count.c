// SPDX-License-Identifier: GPL-2.0-only
/* Counts the TLB invalidations that the kernel itself makes, for `keel bench`. */
#include <linux/atomic.h>
#include <linux/debugfs.h>
#include <linux/init.h>

#include <asm/tlbflush.h>

static atomic_t invalidations;

void keel_count_tlb_invalidation(void)
{
	atomic_inc(&invalidations);
}

static int __init publish_count(void)
{
	debugfs_create_atomic_t("keel_tlb_invalidations", 0400, NULL, &invalidations);
	return 0;
}
late_initcall(publish_count);
