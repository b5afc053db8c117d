/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef KEEL_BINDER_INTERNAL_H
#define KEEL_BINDER_INTERNAL_H

#include <asm/arch_timer.h>
#include <clocksource/arm_arch_timer.h>
#include <keel/binder.h>

/* The result, or a negative errno. */
s64 keel_vault_call(enum keel_vault_step step, u64 a, u64 b);

/* The open store with the lowest number from this one up, locked; or NULL. */
struct keel_store *keel_lock_store_from(u32 number);
void keel_unlock_store(struct keel_store *store);

/* NULL until the first store is opened. */
const struct keel_journal *keel_journal(void);

/* The monitor's clock, which services read too. */
static inline u64 keel_now(void)
{
	return __arch_counter_get_cntvct();
}

#endif
