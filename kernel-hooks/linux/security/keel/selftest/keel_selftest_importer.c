// SPDX-License-Identifier: GPL-2.0-only
/* Uses another module's code and data, and has no init text. */
#include <linux/module.h>

#include "keel_selftest_module.h"

static int start(void)
{
	keel_selftest_add(2);
	pr_info("keel_selftest: the importer found a total of %u\n", keel_selftest_total);
	return 0;
}
module_init(start);

static void leave(void)
{
	keel_selftest_add(100);
}
module_exit(leave);

MODULE_LICENSE("GPL");
