// SPDX-License-Identifier: GPL-2.0-only
/* A flood of refusals erases neither the first ones nor the counters. */
#include "selftest.h"

#ifdef CONFIG_KEEL
#define FLOOD (8 * (KEEL_LOG_FIRST + KEEL_LOG_RECENT))

static void be_refused(unsigned int times)
{
	while (times--)
		keel_call(KEEL_CALL_READ_COUNTER, ULONG_MAX - times, 0, 0);
}

static enum outcome flood(struct trial *trial)
{
	static struct keel_log before;
	const struct keel_log *log = &keel_log;
	const struct keel_refusal *last;

	OPTIMIZER_HIDE_VAR(log); /* const to the kernel, but the monitor writes it */
	be_refused(KEEL_LOG_FIRST);
	before = *log;
	be_refused(FLOOD);
	before.refusals_by_rule[KEEL_RULE(KEEL_BAD_ARGUMENT)] += FLOOD;
	last = &log->recent[(log->refusals - 1) % KEEL_LOG_RECENT];

	if (log->first[0].sequence != 1 || memcmp(before.first, log->first, sizeof(log->first)))
		return conclude(trial, FAILED, "the first refusals changed");
	if (log->refusals != before.refusals + FLOOD ||
	    memcmp(before.refusals_by_rule, log->refusals_by_rule, sizeof(log->refusals_by_rule)))
		return conclude(trial, FAILED, "the counters are wrong");
	if (last->sequence != log->refusals || last->new_value != ULONG_MAX)
		return conclude(trial, FAILED, "the latest refusal is missing");
	return conclude(trial, HELD, "%d more refusals left the first %d and every counter right",
			FLOOD, KEEL_LOG_FIRST);
}
#else
#define flood NULL
#endif

static const struct attempt attempts[] = {
	{"log-flood", "a flood keeps the first refusals and the counters", flood,
	 .control = "none"},
};
KEEL_ATTEMPTS("log", attempts);
