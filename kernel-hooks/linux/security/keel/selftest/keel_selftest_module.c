// SPDX-License-Identifier: GPL-2.0-only
/* Has a little of each thing that a module's text can need, and reports what each gave. */
#include <linux/jump_label.h>
#include <linux/mm.h>
#include <linux/module.h>
#include <linux/percpu.h>
#include <linux/uaccess.h>

#include "keel_selftest_module.h"

static DEFINE_STATIC_KEY_FALSE(starts_off);
static DEFINE_STATIC_KEY_TRUE(starts_on);
static DEFINE_PER_CPU(unsigned int, calls);

unsigned int keel_selftest_total;
EXPORT_SYMBOL_GPL(keel_selftest_total);

noinline void keel_selftest_add(unsigned int amount)
{
	this_cpu_inc(calls);
	keel_selftest_total += amount;
}
EXPORT_SYMBOL_GPL(keel_selftest_add);

/* Never run. The selftest signs a copy that has a forbidden instruction here. */
static void __used spare_words(void)
{
	asm volatile(".inst 0x0badc0de, 0x0badc0de");
}

static int set_keys(const char *value, const struct kernel_param *unused)
{
	if (value[0] == '1') {
		static_branch_enable(&starts_off);
		static_branch_disable(&starts_on);
	} else {
		static_branch_disable(&starts_off);
		static_branch_enable(&starts_on);
	}
	return 0;
}

/* Each key is read once as a branch and once as a NOP. */
static int show_keys(char *text, const struct kernel_param *unused)
{
	return sprintf(text, "%d%d%d%d", !!static_branch_unlikely(&starts_off),
		       !!static_branch_likely(&starts_off), !!static_branch_unlikely(&starts_on),
		       !!static_branch_likely(&starts_on));
}
module_param_cb(flipped, &((const struct kernel_param_ops){.set = set_keys, .get = show_keys}),
		NULL, 0600);

static unsigned long text_address = (unsigned long)spare_words;
module_param(text_address, ulong, 0400);

static bool stay;
module_param(stay, bool, 0);

/* Linux patches the first with the place of RAM, and on arm64 the others by the CPU's features. */
static bool __init is_patched_rightly(void)
{
	struct page *page = virt_to_page(current);
	unsigned long flags;
	int word;

	local_irq_save(flags);
	keel_selftest_add(40);
	word = this_cpu_read(calls);
	local_irq_restore(flags);
	return virt_to_phys(page_address(page)) == page_to_phys(page) && word == 1 &&
	       get_user(word, (int __user *)PAGE_SIZE) == -EFAULT;
}

static int __init start(void)
{
	pr_info("keel_selftest: the module ran, %s\n",
		is_patched_rightly() ? "rightly" : "WRONGLY");
	return stay ? 0 : -ECANCELED;
}
module_init(start);

static void __exit leave(void)
{
	pr_info("keel_selftest: the module left, with a total of %u\n", keel_selftest_total);
}
module_exit(leave);

MODULE_LICENSE("GPL");
