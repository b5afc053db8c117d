// SPDX-License-Identifier: GPL-2.0-only
/* Has a test monitor hold its frame table against the live tables, for `keel stress`. */
#include <linux/debugfs.h>
#include <linux/seq_file.h>
#include <linux/stop_machine.h>

#include "../internal.h"

static int show_finding(struct seq_file *file, const char *name, enum keel_test test)
{
	struct keel_reply reply = keel_call(KEEL_CALL_TEST, test, 0, 0);

	seq_printf(file, "%s %llu\n", name, reply.value);
	return reply.status ? -EIO : 0;
}

/* The kernel's own counts are read in the same pause, so that they can be compared. */
static int audit_while_stopped(void *file)
{
	seq_printf(file, "pool_frames %lu\n", keel_pool_frames());
	seq_printf(file, "pool_free_frames %lu\n", keel_pool_free_frames());
	seq_printf(file, "split_blocks %lu\n", atomic_long_read(&keel_split_blocks));
	return show_finding(file, "disagreements", KEEL_TEST_AUDIT) ?:
	       show_finding(file, "monitor_pool_frames", KEEL_TEST_COUNT_POOL) ?:
	       show_finding(file, "live_tables", KEEL_TEST_COUNT_TABLES) ?:
	       show_finding(file, "live_spaces", KEEL_TEST_COUNT_SPACES);
}

static int audit_show(struct seq_file *file, void *unused)
{
	return stop_machine(audit_while_stopped, file, NULL);
}
DEFINE_SHOW_ATTRIBUTE(audit);

static int __init publish_audit(void)
{
	if (keel_log.testing)
		debugfs_create_file("keel_audit", 0400, NULL, NULL, &audit_fops);
	return 0;
}
late_initcall(publish_audit);
