// SPDX-License-Identifier: GPL-2.0-only
/* No user instruction runs before the lock, and no set-up call works after it. */
#include <linux/moduleparam.h>
#include <linux/umh.h>

#include "selftest.h"

#undef MODULE_PARAM_PREFIX
#define MODULE_PARAM_PREFIX "keel_selftest."

#define RAN (42 << 8)

static bool early_helper;
module_param(early_helper, bool, 0);

static int early_status;

static int run_helper(void)
{
	char *arguments[] = {"/bin/sh", "-c", "exit 42", NULL};

	return call_usermodehelper(arguments[0], arguments, NULL, UMH_WAIT_PROC);
}

static int __init run_early_helper(void)
{
	if (early_helper)
		early_status = run_helper();
	return 0;
}
late_initcall_sync(run_early_helper);

static enum outcome report_early_helper(struct trial *trial)
{
	if (!early_helper)
		return conclude(trial, SKIPPED,
				"needs the kernel argument keel_selftest.early_helper");
	if (early_status != RAN && early_status != -EBUSY)
		return conclude(trial, FAILED, "the helper ended with status %d", early_status);
	if (run_helper() == -EBUSY)
		return conclude(trial, FAILED, "the helper does not run after the boot either");
	return judge(trial, early_status == RAN, "the helper ran while the kernel was booting",
		     "the helper ran only after the lock");
}

static bool is_gone(enum keel_call call)
{
	return UNDER_KEEL && keel_call(call, PAGE_OFFSET, 0, 0).status == KEEL_NO_SUCH_CALL;
}

static enum outcome repeat_set_up(struct trial *trial)
{
	if (!is_gone(KEEL_CALL_SEAL_REGISTERS) || !is_gone(KEEL_CALL_LOCK))
		return conclude(trial, FAILED, "a set-up call is still there");
	return conclude(trial, HELD,
			"the seal and the lock cannot be repeated; the test call is %s",
			is_gone(KEEL_CALL_TEST) ? "absent" : "present");
}

static const struct attempt attempts[] = {
	{"early-helper", "run a user-mode helper before the lock", report_early_helper},
	{"set-up-calls", "the set-up calls are gone", repeat_set_up, .control = "none"},
};
KEEL_ATTEMPTS("lock", attempts);
