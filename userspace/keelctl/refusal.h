/* SPDX-License-Identifier: BSD-3-Clause */
/* /proc/keel/log: one refusal on each line, oldest first. */
#ifndef KEELCTL_REFUSAL_H
#define KEELCTL_REFUSAL_H

#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>

/* 64-bit values stay in hexadecimal, in JSON too, where a number would lose their low bits. */
struct refusal {
	uint64_t sequence;
	uint64_t cpu;
	const char *rule;
	const char *name;
	const char *pc;
	const char *function;
	const char *address;
	const char *old_value;
	const char *new_value;
	const char *meaning;
	char line[1024];
};

FILE *refusals_open(void);
bool refusal_read(FILE *log, struct refusal *refusal);
void refusal_as_json(const struct refusal *refusal);

#endif
