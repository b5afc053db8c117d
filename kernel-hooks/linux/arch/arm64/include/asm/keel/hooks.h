/* SPDX-License-Identifier: GPL-2.0-only */
/* What arm64's anchored edits add to <keel/hooks.h>. Nearly every file includes this. */
#ifndef __ASM_KEEL_HOOKS_H
#define __ASM_KEEL_HOOKS_H

#include <keel/hooks.h>
#include <linux/compiler.h>

void keel_cpu_started(void);

#define keel_lock_instead(phys, virt, size, prot) ((void)(size), keel_lock())
#define keel_store(slot, entry) keel_set_entry(&(slot), *(u64 *)&(entry))

/* No hardware updates an entry, and callers hold the table's lock, so these need no atomics. */
static inline u64 keel_exchange(u64 *slot, u64 descriptor)
{
	u64 old = READ_ONCE(*slot);

	if (old != descriptor)
		keel_set_entry(slot, descriptor);
	return old;
}

static inline u64 keel_compare_exchange(u64 *slot, u64 expected, u64 descriptor)
{
	u64 old = READ_ONCE(*slot);

	if (old == expected && old != descriptor)
		keel_set_entry(slot, descriptor);
	return old;
}

#endif
