// SPDX-License-Identifier: GPL-2.0-only
/* Shows that it ran, then declines to stay. */
#include <linux/module.h>

static int __init leave_mark(void)
{
	pr_info("keel_selftest: the module ran\n");
	return -ECANCELED;
}
module_init(leave_mark);

MODULE_LICENSE("GPL");
