// SPDX-License-Identifier: GPL-2.0-only
/* Single updates to a table, and the fault that a direct write takes. */
#include <linux/sched/task_stack.h>

#include <asm/tlbflush.h>

#include "internal.h"

static __always_inline void set_entry(phys_addr_t slot, u64 descriptor)
{
	unsigned long status = keel_call(KEEL_CALL_SET_ENTRY, slot, descriptor, 0).status;

	if (IS_ENABLED(CONFIG_KEEL_UNBATCHED))
		local_flush_tlb_all();
	if (unlikely(status))
		keel_refused(status);
}

static noinline void set_unusual_entry(u64 *slot, u64 descriptor)
{
	/* Splitting a huge page builds an entry on the stack, where no walker sees it. */
	if (object_is_on_stack(slot)) {
		WRITE_ONCE(*slot, descriptor);
		return;
	}
	set_entry(__pa_symbol(slot), descriptor);
	dsb(ishst);
	isb();
}

void keel_set_entry(void *slot, u64 descriptor)
{
	unsigned long address = (unsigned long)slot;

	if (likely(address - PAGE_OFFSET < keel_linear_map.size))
		set_entry(address - keel_linear_map.offset, descriptor);
	else if (!keel_linear_map.size) /* not locked yet */
		WRITE_ONCE(*(u64 *)slot, descriptor);
	else
		set_unusual_entry(slot, descriptor);
}

void keel_report_fault(unsigned long address, unsigned long syndrome, unsigned long pc)
{
	unsigned long status;
	phys_addr_t target;

	if (!keel_is_locked() || !keel_is_denied_write(address, syndrome))
		return;
	target = keel_translate(address);
	if (!target)
		return;
	status = keel_call(KEEL_CALL_REPORT_WRITE, target, pc, 0).status;
	if (status)
		pr_err_ratelimited("keel: a write from %pS was stopped under R%lu (%s)\n",
				   (void *)pc, KEEL_RULE(status), keel_status_meaning(status));
}
