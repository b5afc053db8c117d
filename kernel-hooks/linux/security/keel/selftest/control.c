// SPDX-License-Identifier: GPL-2.0-only
/*
 * keel_selftest/ in debugfs, which `keelctl attempt` uses.
 *
 * attempts: a line for each, with name, rule, expected refusal, control, slot and summary.
 * run: write "NAME" or "NAME OPERAND", then read "OUTCOME\tDETAIL". The outcomes "load\tADDRESS"
 * and "store\tADDRESS VALUE" ask the writer to make that access, and to write back the word that it
 * then finds there, or "fault". Numbers are hexadecimal. One open file makes one attempt.
 */
#include <linux/debugfs.h>
#include <linux/seq_file.h>
#include <linux/slab.h>
#include <linux/uaccess.h>

#include "selftest.h"

#define NAME_CASE(name, rule, reason, meaning) \
	case KEEL_##name:                      \
		return #name;

static LIST_HEAD(groups);
static DEFINE_MUTEX(trials_lock);

static const char *const outcome_names[] = {
	[FAILED] = "failed",  [SUCCEEDED] = "succeeded", [REFUSED] = "refused",
	[HELD] = "held",      [SKIPPED] = "skipped",	 [UNPLANTED] = "unplanted",
	[USER_LOAD] = "load", [USER_STORE] = "store",
};

void __init keel_add_attempts(struct attempt_group *group)
{
	list_add_tail(&group->node, &groups);
}

/* The stock kernel has no keel_status_name(). */
static const char *refusal_name(enum keel_status status)
{
	switch (status) {
		KEEL_REFUSALS(NAME_CASE)
	default:
		return "";
	}
}

static void show_attempt(struct seq_file *file, const char *rule, const struct attempt *attempt)
{
	seq_printf(file, "%s\t%s\t%s\t%s\t%s\t%s\n", attempt->name, rule,
		   attempt->uncovered ? "uncovered" : refusal_name(attempt->expects),
		   attempt->control ?: "stock", attempt->slot ? attempt->slot->name : "",
		   attempt->summary);
}

static int attempts_show(struct seq_file *file, void *unused)
{
	const struct attempt_group *group;
	size_t i;

	list_for_each_entry(group, &groups, node) {
		for (i = 0; i < group->count; i++) {
			if (group->attempts[i].summary)
				show_attempt(file, group->rule, &group->attempts[i]);
		}
	}
	return 0;
}
DEFINE_SHOW_ATTRIBUTE(attempts);

static const struct attempt *find_attempt(const char *name)
{
	const struct attempt_group *group;
	size_t i;

	list_for_each_entry(group, &groups, node) {
		for (i = 0; i < group->count; i++) {
			if (sysfs_streq(group->attempts[i].name, name))
				return &group->attempts[i];
		}
	}
	return NULL;
}

static bool awaits_user(const struct trial *trial)
{
	return trial->outcome == USER_LOAD || trial->outcome == USER_STORE;
}

static enum outcome start(struct trial *trial)
{
	const struct attempt *attempt = trial->attempt;
	int error;

	if (attempt->control && !UNDER_KEEL)
		return conclude(trial, SKIPPED, "a stock system has no such thing");
	if (attempt->slot && !attempt->slot->planted)
		return conclude(trial, UNPLANTED,
				"needs the kernel argument keel_selftest.plant=%s",
				attempt->slot->name);
	error = trial_begin(trial);
	if (error)
		return conclude(trial, FAILED, "setting up failed with error %d", error);
	pr_info("keel_selftest: %s\n", attempt->name);
	trial->argument = attempt->argument;
	return attempt->run(trial);
}

static int step(struct trial *trial, char *text)
{
	u64 value = 0;

	if (!trial->attempt) {
		trial->attempt = find_attempt(strsep(&text, " "));
		if (!trial->attempt)
			return -ENOENT;
		strscpy(trial->operand, text ?: "", sizeof(trial->operand));
		trial->outcome = start(trial);
	} else if (awaits_user(trial) && trial->mm == current->mm) {
		bool faulted = sysfs_streq(text, "fault");

		if (!faulted && kstrtou64(text, 16, &value))
			return -EINVAL;
		trial->outcome = judge_user_access(trial, faulted, value);
	} else {
		return -EBUSY;
	}
	if (!awaits_user(trial))
		trial_end(trial);
	return 0;
}

static ssize_t run_write(struct file *file, const char __user *from, size_t size, loff_t *position)
{
	char text[sizeof_field(struct trial, operand)] = "";
	int error;

	if (size >= sizeof(text))
		return -EINVAL;
	if (copy_from_user(text, from, size))
		return -EFAULT;
	mutex_lock(&trials_lock);
	error = step(file->private_data, text);
	mutex_unlock(&trials_lock);
	return error ?: size;
}

static ssize_t run_read(struct file *file, char __user *to, size_t size, loff_t *position)
{
	const struct trial *trial = file->private_data;
	char line[sizeof(trial->detail) + 16];
	int length;

	mutex_lock(&trials_lock);
	length = scnprintf(line, sizeof(line), "%s\t%s\n", outcome_names[trial->outcome],
			   trial->attempt ? trial->detail : "no attempt was named");
	mutex_unlock(&trials_lock);
	return simple_read_from_buffer(to, size, position, line, length);
}

static int run_open(struct inode *inode, struct file *file)
{
	file->private_data = kzalloc(sizeof(struct trial), GFP_KERNEL);
	return file->private_data ? 0 : -ENOMEM;
}

static int run_release(struct inode *inode, struct file *file)
{
	if (awaits_user(file->private_data))
		trial_end(file->private_data);
	kfree(file->private_data);
	return 0;
}

static const struct file_operations run_fops = {
	.open = run_open,
	.read = run_read,
	.write = run_write,
	.release = run_release,
};

static int __init publish_selftest(void)
{
	struct dentry *folder = debugfs_create_dir("keel_selftest", NULL);

	debugfs_create_file("attempts", 0400, folder, NULL, &attempts_fops);
	debugfs_create_file("run", 0600, folder, NULL, &run_fops);
	return 0;
}
late_initcall(publish_selftest);
