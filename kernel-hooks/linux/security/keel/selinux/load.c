// SPDX-License-Identifier: GPL-2.0-only
/* The policy at boot, and updates. The kernel parses only what the monitor has verified. */
#define pr_fmt(format) "keel: " format

#include <linux/audit.h>
#include <linux/initrd.h>
#include <linux/kernel_read_file.h>
#include <linux/slab.h>
#include <linux/uaccess.h>
#include <linux/vmalloc.h>

#include "avc_ss.h"
#include "internal.h"
#include "objsec.h"

#define BOOT_POLICY "/etc/keel/policy.img"

int keel_errno(unsigned long status)
{
	switch (status) {
	case KEEL_OK:
		return 0;
	case KEEL_NO_SPACE_LEFT:
		return -ENOMEM;
	case KEEL_NO_SID_LEFT:
	case KEEL_TOO_MANY_MODULES:
		return -ENOSPC;
	case KEEL_NO_SUCH_MODULE:
		return -ENOENT;
	case KEEL_MODULE_NAME_TAKEN:
		return -EEXIST;
	case KEEL_FORBIDDEN_TRANSITION:
	case KEEL_WRONG_SPACE:
		return -EACCES;
	case KEEL_POLICY_TOO_LARGE:
	case KEEL_MODULE_TOO_LARGE:
		return -EFBIG;
	case KEEL_POLICY_UNSIGNED:
		return -ENOKEY;
	case KEEL_POLICY_BAD_SIGNATURE:
	case KEEL_POLICY_NOT_COUNTED:
		return -EKEYREJECTED;
	case KEEL_POLICY_NOT_NEWER:
	case KEEL_POLICY_ROLLED_BACK:
		return -ESTALE;
	case KEEL_NO_POLICY:
	case KEEL_ALWAYS_ENFORCING:
	case KEEL_POLICY_NOT_IN_MANIFEST:
	case KEEL_MODULE_OUT_OF_BOUNDS:
		return -EPERM;
	default:
		return -EINVAL;
	}
}

int keel_refused_image(const char *what, unsigned long status)
{
	if (status)
		pr_err("%s was refused: %s (%s)\n", what, keel_status_name(status),
		       keel_status_meaning(status));
	return keel_errno(status);
}

int keel_refuse_setting(const char *what)
{
	pr_err_ratelimited("%s cannot be set: the policy changes only by a signed update (R9)\n",
			   what);
	return -EPERM;
}

int keel_set_enforcing(bool on)
{
	return keel_refused_image("setenforce", keel_manage(KEEL_STEP_ENFORCE, on, 0).status);
}

int keel_may_load(void)
{
	return avc_has_perm(&selinux_state, current_sid(), SECINITSID_SECURITY, SECCLASS_SECURITY,
			    SECURITY__LOAD_POLICY, NULL);
}

/* The image is in vmalloc or kmalloc memory. The caller holds the policy mutex. */
unsigned long keel_stage(enum keel_step begin, const void *image, size_t size)
{
	unsigned long status = keel_manage(begin, size, 0).status;

	while (size && !status) {
		size_t length = min_t(size_t, size, KEEL_APPEND_MAX - offset_in_page(image));
		phys_addr_t at = is_vmalloc_addr(image) ? page_to_phys(vmalloc_to_page(image)) +
								  offset_in_page(image)
							: __pa(image);

		status = keel_manage(KEEL_STEP_APPEND, at, length).status;
		image += length;
		size -= length;
		cond_resched();
	}
	return status;
}

/* The monitor refuses an oversized image before any memory is spent on it. */
void *keel_copy_image(enum keel_step begin, const char __user *bytes, size_t size)
{
	int error =
		keel_refused_image(begin == KEEL_STEP_BEGIN_POLICY ? "the policy" : "the module",
				   keel_manage(begin, size, 0).status);

	return error ? ERR_PTR(error) : vmemdup_user(bytes, size);
}

int keel_commit_policy(void)
{
	return keel_refused_image("the policy", keel_manage(KEEL_STEP_COMMIT, 0, 0).status);
}

static unsigned long verify_policy(const void *image, size_t size)
{
	return keel_stage(KEEL_STEP_BEGIN_POLICY, image, size)
		       ?: keel_manage(KEEL_STEP_VERIFY, 0, 0).status;
}

static int update_policy(const char __user *bytes, size_t size)
{
	void *image = keel_copy_image(KEEL_STEP_BEGIN_POLICY, bytes, size);
	int error;

	if (IS_ERR(image))
		return PTR_ERR(image);
	error = keel_refused_image("the policy", verify_policy(image, size))
			?: keel_count_update(image, size) ?: keel_replace_policy(image);
	kvfree(image);
	return error;
}

ssize_t keel_write_policy(const char __user *bytes, size_t size, loff_t *position)
{
	int error = *position || !size ? -EINVAL : keel_may_load();

	if (error)
		return error;
	mutex_lock(&selinux_state.policy_mutex);
	error = update_policy(bytes, size);
	mutex_unlock(&selinux_state.policy_mutex);
	if (error)
		return error;
	pr_info("policy %llu is in force\n", keel_policy.serial);
	audit_log(audit_context(), GFP_KERNEL, AUDIT_MAC_POLICY_LOAD,
		  "auid=%u ses=%u lsm=selinux res=1",
		  from_kuid(&init_user_ns, audit_get_loginuid(current)),
		  audit_get_sessionid(current));
	return size;
}

/* After the lock. Until this has succeeded, the monitor makes no space. */
void keel_load_boot_policy(void)
{
	unsigned long status;
	void *image = NULL;
	ssize_t size;

	if (!(keel_policy.flags & KEEL_POLICY_EXPECTED))
		return;
	if (!selinux_null.mnt)
		panic("keel: stopped: the manifest names a policy, and SELinux is turned off");
	wait_for_initramfs();
	size = kernel_read_file_from_path(BOOT_POLICY, 0, &image, INT_MAX, NULL, READING_POLICY);
	if (size < 0)
		panic("keel: stopped: cannot read " BOOT_POLICY ": error %zd", size);

	mutex_lock(&selinux_state.policy_mutex);
	status = verify_policy(image, size);
	if (status)
		panic("keel: stopped: " BOOT_POLICY " was refused: %s (%s)",
		      keel_status_name(status), keel_status_meaning(status));
	if (keel_replace_policy(image) || keel_set_enforcing(true))
		panic("keel: stopped: the kernel cannot load " BOOT_POLICY);
	mutex_unlock(&selinux_state.policy_mutex);
	vfree(image);
	pr_info("enforcing policy %llu; updates need %s key\n", keel_policy.serial,
		keel_policy.flags & KEEL_POLICY_DEVELOPMENT_KEY ? "the DEVELOPMENT"
								: "the owner's");
}

/* Before the lock, so that no later change to kernel memory can renumber a permission. */
static int __init describe_classes(void)
{
	const struct security_class_mapping *class;
	char *names;

	if (!(keel_policy.flags & KEEL_POLICY_EXPECTED))
		return 0;
	names = kmalloc(KEEL_TEXT_MAX, GFP_KERNEL | __GFP_NOFAIL);
	for (class = secclass_map; class->name; class ++) {
		const char *const *permission;
		size_t length = strscpy(names, class->name, KEEL_TEXT_MAX) + 1;

		for (permission = class->perms; *permission; permission++)
			length += strscpy(names + length, *permission, KEEL_TEXT_MAX - length) + 1;
		if (keel_manage(KEEL_STEP_DESCRIBE_CLASS, __pa(names), length).status)
			panic("keel: stopped: the monitor has no room for class %s", class->name);
	}
	kfree(names);
	return 0;
}
late_initcall(describe_classes);
