// SPDX-License-Identifier: GPL-2.0-only
/* The boot nonce, and what /proc/keel says of levels. docs/abi.md has the formats. */
#include <linux/proc_fs.h>
#include <linux/random.h>
#include <linux/seq_file.h>

#include <clocksource/arm_arch_timer.h>

#include "internal.h"

static int __init start_levels(void)
{
	u8 *nonce = kmalloc(KEEL_NONCE_SIZE, GFP_KERNEL | __GFP_NOFAIL);

	get_random_bytes(nonce, KEEL_NONCE_SIZE);
	if (keel_call(KEEL_CALL_LEVELS, KEEL_LEVELS_START, __pa(nonce),
		      arch_timer_get_rate() / MSEC_PER_SEC)
		    .status)
		panic("keel: the monitor refused the boot nonce or the counter's rate");
	kfree(nonce);
	return 0;
}
late_initcall(start_levels);

void keel_show_levels(struct seq_file *file)
{
	const struct keel_authority *authority = &keel_levels.authority;

	seq_printf(file, "levels.authority %s\n",
		   authority->kind == KEEL_AUTHORITY_KEY      ? "key"
		   : authority->kind == KEEL_AUTHORITY_DOMAIN ? "domain"
							      : "none");
	seq_printf(file, "levels.development %u\n", authority->flags & KEEL_AUTHORITY_DEVELOPMENT);
	if (authority->kind == KEEL_AUTHORITY_DOMAIN)
		seq_printf(file, "levels.domain %.*s\n", (int)sizeof(authority->domain),
			   authority->domain);
	seq_printf(file, "levels.realms %u\n", READ_ONCE(keel_levels.realms));
	seq_printf(file, "levels.challenges %llu\n", READ_ONCE(keel_levels.challenges));
	seq_printf(file, "levels.leases %u\n", READ_ONCE(keel_levels.lease_count));
	seq_printf(file, "levels.raises %llu\n", READ_ONCE(keel_levels.raises));
	seq_printf(file, "levels.raises_refused %llu\n", READ_ONCE(keel_levels.raises_refused));
}

/* Leaves out a record that a later lease has replaced. */
static void show_lease(struct seq_file *file, u32 number)
{
	const struct keel_lease *live = &keel_levels.leases[(number - 1) % KEEL_LEASES_KEPT];
	u32 sequence = smp_load_acquire(&live->sequence);
	struct keel_lease copy = *live;

	smp_rmb();
	if (sequence != number || READ_ONCE(live->sequence) != sequence)
		return;
	seq_printf(file, "%u\t%.*s\t%u\t%#x\t%llu\t%u\t%llu\n", number, KEEL_REALM_SIZE, copy.realm,
		   copy.level, copy.space, div_u64(copy.opened, keel_levels.ticks_per_ms),
		   copy.lease_ms, copy.raises);
}

static int show_leases(struct seq_file *file, void *unused)
{
	u32 count = smp_load_acquire(&keel_levels.lease_count);
	u32 n;

	for (n = count - min_t(u32, count, KEEL_LEASES_KEPT); n != count; n++)
		show_lease(file, n + 1);
	return 0;
}

void keel_publish_levels(struct proc_dir_entry *folder)
{
	proc_create_single("leases", 0400, folder, show_leases);
}
