// SPDX-License-Identifier: GPL-2.0-only
/* /proc/keel, which keelctl reads. docs/abi.md has the formats. */
#include <linux/proc_fs.h>
#include <linux/seq_file.h>

#include <clocksource/arm_arch_timer.h>

#include "internal.h"

static const char *const counter_names[KEEL_COUNTERS] = {
	[KEEL_CALL_SET_ENTRY] = "entries.set_entry",
	[KEEL_CALL_SET_ENTRIES] = "entries.set_entries",
	[KEEL_CALL_CLEAR_ENTRIES] = "entries.clear_entries",
	[KEEL_CALL_FLIP_ENTRIES] = "entries.flip_entries",
	[KEEL_CALL_SWITCH_SPACE] = "entries.switch_space",
	[KEEL_CALL_CREATE_SPACE] = "entries.create_space",
	[KEEL_CALL_DESTROY_SPACE] = "entries.destroy_space",
	[KEEL_CALL_RETYPE_TABLE] = "entries.retype_table",
	[KEEL_CALL_GROW_POOL] = "entries.grow_pool",
	[KEEL_CALL_SHRINK_POOL] = "entries.shrink_pool",
	[KEEL_CALL_SPLIT_BLOCK] = "entries.split_block",
	[KEEL_CALL_WRITE_REGISTER] = "entries.write_register",
	[KEEL_CALL_REPORT_WRITE] = "entries.report_write",
	[KEEL_CALL_DECIDE] = "entries.decide",
	[KEEL_CALL_ASK] = "entries.ask",
	[KEEL_CALL_FIND_SID] = "entries.find_sid",
	[KEEL_CALL_READ_CONTEXT] = "entries.read_context",
	[KEEL_CALL_SET_DOMAIN] = "entries.set_domain",
	[KEEL_CALL_MANAGE_POLICY] = "entries.manage_policy",
	[KEEL_CALL_SEND] = "entries.send",
	[KEEL_CALL_VAULT] = "entries.vault",
	[KEEL_CALL_SWITCH_LEVEL] = "entries.switch_level",
	[KEEL_CALL_SEAL_PAGE] = "entries.seal_page",
	[KEEL_CALL_LEVELS] = "entries.levels",
	[KEEL_COUNTER_FIRMWARE] = "entries.firmware",
	[KEEL_COUNTER_TRAPS] = "entries.traps",
	[KEEL_COUNTER_TLB_INVALIDATIONS] = "tlb_invalidations",
	[KEEL_COUNTER_CPU_STARTS] = "cpu_starts",
};

static void show_policy(struct seq_file *file)
{
	seq_printf(file, "policy.enforcing %u\n", READ_ONCE(keel_policy.enforcing));
	if (!keel_policy.enforcing)
		return;
	seq_printf(file, "policy.serial %llu\n", READ_ONCE(keel_policy.serial));
	seq_printf(file, "policy.generation %u\n", READ_ONCE(keel_policy.generation));
	seq_printf(file, "policy.key %s\n",
		   keel_policy.flags & KEEL_POLICY_DEVELOPMENT_KEY ? "development" : "own");
	seq_printf(file, "policy.capacity %u\n", keel_policy.capacity);
	seq_printf(file, "policy.sids %u\n", READ_ONCE(keel_policy.sids));
	seq_printf(file, "policy.modules %u\n", READ_ONCE(keel_policy.modules));
	seq_printf(file, "policy.transitions %u\n", READ_ONCE(keel_policy.transition_count));
	seq_printf(file, "policy.hash_ns %llu\n",
		   mul_u64_u32_div(keel_policy.hash_ticks, NSEC_PER_SEC, arch_timer_get_rate()));
	seq_printf(file, "policy.sha256 %*phN\n", (int)sizeof(keel_policy.sha256),
		   keel_policy.sha256);
}

static int show_status(struct seq_file *file, void *unused)
{
	int i;

	seq_printf(file, "abi_version %u\n", keel_log.abi_version);
	seq_printf(file, "mode %s\n", keel_log.mode == KEEL_MODE_EL2 ? "el2" : "el1");
	seq_printf(file, "locked %u\n", READ_ONCE(keel_log.locked));
	seq_printf(file, "test_build %u\n", keel_log.testing & 1);
	seq_printf(file, "disabled_checks %u\n", keel_log.testing & ~1);
	if (IS_ENABLED(CONFIG_KEEL_UNBATCHED))
		seq_puts(file, "unbatched 1\n");
	seq_printf(file, "cpus_covered %u\n", hweight32(READ_ONCE(keel_log.cpus_covered)));
	seq_printf(file, "monitor_bytes %llu\n", keel_log.monitor_bytes);
	seq_printf(file, "pool_frames %lu\n", keel_pool_frames());
	seq_printf(file, "pool_free_frames %lu\n", keel_pool_free_frames());
	seq_printf(file, "split_blocks %lu\n", atomic_long_read(&keel_split_blocks));
	seq_printf(file, "moves_tables %d\n", IS_ENABLED(CONFIG_HAVE_MOVE_PMD));
	show_policy(file);
	keel_show_vault(file);
	keel_show_levels(file);
	seq_printf(file, "refusals %llu\n", READ_ONCE(keel_log.refusals));
	for (i = 0; i < KEEL_RULES; i++) {
		u64 count = READ_ONCE(keel_log.refusals_by_rule[i]);

		if (count)
			seq_printf(file, "refusals.R%d %llu\n", i, count);
	}
	for (i = 0; i < KEEL_COUNTERS; i++) {
		if (counter_names[i])
			seq_printf(file, "%s %llu\n", counter_names[i],
				   keel_call(KEEL_CALL_READ_COUNTER, i, 0, 0).value);
	}
	return 0;
}

/* Leaves out a record that a later refusal has replaced. */
static void show_refusal(struct seq_file *file, const struct keel_refusal *live, u64 number)
{
	u32 sequence = smp_load_acquire(&live->sequence);
	struct keel_refusal copy = *live;

	smp_rmb();
	if (sequence != (u32)number || READ_ONCE(live->sequence) != sequence)
		return;
	seq_printf(file, "%llu\tR%u\t%s\t%u\t%#llx\t%pS\t%#llx\t%#llx\t%#llx\t%s\n", number,
		   KEEL_RULE(copy.status), keel_status_name(copy.status), copy.cpu, copy.pc,
		   (void *)(unsigned long)copy.pc, copy.address, copy.old_value, copy.new_value,
		   keel_status_meaning(copy.status));
}

static int show_log(struct seq_file *file, void *unused)
{
	u64 count = keel_read_count(&keel_log.refusals);
	u64 n;

	for (n = 0; n < min_t(u64, count, KEEL_LOG_FIRST); n++)
		show_refusal(file, &keel_log.first[n], n + 1);
	if (count - n > KEEL_LOG_RECENT)
		n = count - KEEL_LOG_RECENT;
	for (; n < count; n++)
		show_refusal(file, &keel_log.recent[n % KEEL_LOG_RECENT], n + 1);
	return 0;
}

static int __init publish_status(void)
{
	struct proc_dir_entry *folder = proc_mkdir("keel", NULL);

	proc_create_single("status", 0444, folder, show_status);
	proc_create_single("log", 0400, folder, show_log); /* it holds kernel addresses */
	keel_publish_policy(folder);
	keel_publish_vault(folder);
	keel_publish_levels(folder);
	keel_publish_modules(folder);
	return 0;
}
late_initcall(publish_status);
