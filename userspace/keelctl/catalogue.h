/* SPDX-License-Identifier: BSD-3-Clause */
/* The attempts that this system can make: the kernel's, then those of programs. */
#ifndef KEELCTL_CATALOGUE_H
#define KEELCTL_CATALOGUE_H

#include <stdbool.h>

enum column {
	NAME,
	RULE,
	EXPECTS,
	CONTROL,
	SLOT,
	SUMMARY,
	COLUMNS
};

struct attempt {
	struct attempt *next;
	const char *program; /* NULL if the kernel makes it */
	bool chosen;
	char *fields[COLUMNS];
	char line[512];
};

/* The list lasts until keelctl exits. */
struct attempt *catalogue_read(void);

#endif
