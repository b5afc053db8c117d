// SPDX-License-Identifier: GPL-2.0-only
/* /proc/keel/module, module_remove and modules. The kernel never reads a module. */
#include <linux/proc_fs.h>
#include <linux/seq_file.h>
#include <linux/slab.h>

#include "internal.h"

static int add_module(const char __user *bytes, size_t size)
{
	void *image = keel_copy_image(KEEL_STEP_BEGIN_MODULE, bytes, size);
	unsigned long status;

	if (IS_ERR(image))
		return PTR_ERR(image);
	status = keel_stage(KEEL_STEP_BEGIN_MODULE, image, size)
			 ?: keel_manage(KEEL_STEP_COMMIT, 0, 0).status;
	kvfree(image);
	return keel_refused_image("the module", status);
}

static int remove_module(const char __user *bytes, size_t size)
{
	char *text = size <= KEEL_TEXT_MAX ? memdup_user_nul(bytes, size) : ERR_PTR(-EINVAL);
	unsigned long status;
	const char *package;

	if (IS_ERR(text))
		return PTR_ERR(text);
	package = strim(text);
	status = keel_manage(KEEL_STEP_REMOVE_MODULE, __pa(package), strlen(package)).status;
	kfree(text);
	return keel_refused_image("removing the module", status);
}

static ssize_t change_modules(int (*change)(const char __user *, size_t), const char __user *bytes,
			      size_t size)
{
	int error = size ? keel_may_load() : -EINVAL;

	if (error)
		return error;
	mutex_lock(&selinux_state.policy_mutex);
	error = change(bytes, size);
	if (!error) {
		/* User space must drop its cached decisions. The kernel's labels of ports stay. */
		selnl_notify_policyload(avc_policy_seqno(&selinux_state));
		selinux_status_update_policyload(&selinux_state, avc_policy_seqno(&selinux_state));
	}
	mutex_unlock(&selinux_state.policy_mutex);
	return error ?: size;
}

static ssize_t write_module(struct file *file, const char __user *bytes, size_t size, loff_t *at)
{
	return change_modules(add_module, bytes, size);
}

static ssize_t write_removal(struct file *file, const char __user *bytes, size_t size, loff_t *at)
{
	return change_modules(remove_module, bytes, size);
}

static int show_modules(struct seq_file *file, void *unused)
{
	struct keel_module_entry *entry;
	struct keel_reply reply = {};
	int error = keel_may_load();

	if (error || !keel_enforcing())
		return error;
	entry = kmalloc(sizeof(*entry), GFP_KERNEL);
	if (!entry)
		return -ENOMEM;
	while ((reply = keel_manage(KEEL_STEP_READ_MODULE, __pa(entry), reply.value)).value)
		seq_printf(file, "%s\t%u\t%s\n", entry->package, entry->types,
			   entry->active ? "active" : "inactive");
	kfree(entry);
	return keel_errno(reply.status);
}

void __init keel_publish_policy(struct proc_dir_entry *folder)
{
	static const struct proc_ops add = {.proc_write = write_module};
	static const struct proc_ops remove = {.proc_write = write_removal};

	proc_create("module", 0200, folder, &add);
	proc_create("module_remove", 0200, folder, &remove);
	proc_create_single("modules", 0400, folder, show_modules);
	proc_create_single("transitions", 0400, folder, keel_show_transitions);
}
