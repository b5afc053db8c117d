// SPDX-License-Identifier: GPL-2.0-only
#include <linux/printk.h>
#include <linux/sched/signal.h>

#include <keel/call.h>

#define NAME_CASE(name, rule, reason, meaning) \
	case KEEL_##name:                      \
		return #name;
#define MEANING_CASE(name, rule, reason, meaning) \
	case KEEL_##name:                         \
		return meaning;

const char *keel_status_name(unsigned long status)
{
	switch (status) {
		KEEL_REFUSALS(NAME_CASE)
	}
	return status == KEEL_OK ? "OK" : "UNKNOWN";
}

const char *keel_status_meaning(unsigned long status)
{
	switch (status) {
		KEEL_REFUSALS(MEANING_CASE)
	}
	return status == KEEL_OK ? "allowed" : "a reason newer than this kernel";
}

/* The kernel has done its accounting by now, so a survivor would take the same fault for ever. */
void __cold keel_refused(unsigned long status)
{
	pr_err_ratelimited("keel: refused under R%lu (%s) in %s[%d], from %pS\n", KEEL_RULE(status),
			   keel_status_meaning(status), current->comm, task_pid_nr(current),
			   __builtin_return_address(0));
	if (in_task() && !(current->flags & PF_KTHREAD))
		send_sig(SIGKILL, current, 1);
}
