/* SPDX-License-Identifier: BSD-3-Clause */
/* Has a test kernel make one attempt, and plays user space's part in it. */
#ifndef KEELCTL_TRIAL_H
#define KEELCTL_TRIAL_H

#include <stdbool.h>

#define SELFTEST_FOLDER "/sys/kernel/debug/keel_selftest"

struct trial {
	const char *outcome; /* succeeded, refused, held, skipped or failed */
	const char *detail;
	bool killed; /* the kernel killed the process that made the attempt */
	char line[256];
};

void trial_run(struct trial *trial, const char *name);

#endif
