/* SPDX-License-Identifier: BSD-3-Clause */
/* Has a test kernel or a program make one attempt, and plays user space's part in it. */
#ifndef KEELCTL_TRIAL_H
#define KEELCTL_TRIAL_H

#include <stdbool.h>
#include <stdio.h>

#define SELFTEST_FOLDER "/sys/kernel/debug/keel_selftest"

struct trial {
	const char *outcome; /* succeeded, refused, held, skipped, unplanted or failed */
	const char *detail;
	bool killed; /* the kernel killed the process that made the attempt */
	char line[256];
};

void trial_run(struct trial *trial, const char *name);
void trial_run_program(struct trial *trial, const char *program, const char *name);

/* What a program printed. It must exit with status 0. */
FILE *output_of(const char *program, const char *argument);

#endif
