// SPDX-License-Identifier: BSD-3-Clause
#include "catalogue.h"

#include <errno.h>
#include <glob.h>
#include <stdlib.h>
#include <string.h>

#include "keelctl.h"
#include "trial.h"

#define PROGRAMS "/usr/lib/keel/attempts/*"

static FILE *open_kernel_list(void)
{
	FILE *list = fopen(SELFTEST_FOLDER "/attempts", "re");

	if (!list && errno == ENOENT)
		fail("boot a test kernel (`keel run` without --release), and mount debugfs",
		     "there is no " SELFTEST_FOLDER ": this kernel holds no test code");
	if (!list)
		fail("run as root", "cannot read " SELFTEST_FOLDER ": %s", strerror(errno));
	return list;
}

/* Closes the list, and returns the chain's new end. */
static struct attempt **append(struct attempt **end, FILE *list, const char *program)
{
	struct attempt next = {.program = program};

	while (fgets(next.line, sizeof(next.line), list)) {
		*end = malloc(sizeof(next));
		if (!*end)
			fail("free some memory", "there is no room for the list of attempts");
		**end = next;
		if (!split_fields((*end)->line, (*end)->fields, COLUMNS))
			fail("separate six fields with tabs", "%s lists an attempt wrongly: %s",
			     program ? program : "the kernel", next.line);
		end = &(*end)->next;
	}
	fclose(list);
	return end;
}

struct attempt *catalogue_read(void)
{
	static struct attempt *first;
	static glob_t programs;
	struct attempt **end = append(&first, open_kernel_list(), NULL);

	if (glob(PROGRAMS, 0, NULL, &programs) == 0) {
		for (char **program = programs.gl_pathv; *program; program++)
			end = append(end, output_of(*program, "--list"), *program);
	}
	return first;
}
