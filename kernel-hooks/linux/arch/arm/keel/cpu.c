// SPDX-License-Identifier: GPL-2.0-only
/* What the edits put in place of the stock kernel's cache and sleep code. */
#include <linux/smp.h>

#include "internal.h"

asmlinkage int keel_suspend(unsigned long argument, int (*sleep)(unsigned long), unsigned int cpu);

int keel_cpu_suspend(unsigned long argument, int (*sleep)(unsigned long), u32 mpidr)
{
	return keel_suspend(argument, sleep, smp_processor_id());
}

/* The boot's own uses are for vectors that it no longer copies. */
asmlinkage void keel_lack_set_way(void)
{
	WARN_ONCE(keel_registers_sealed,
		  "keel: flush_cache_all() does nothing; flush by address\n");
}
