/* SPDX-License-Identifier: BSD-3-Clause */
#ifndef FUZZ_FIXTURE_H
#define FUZZ_FIXTURE_H

#include "../policy/support.h"

/* A file that fixtures.py has made. */
static inline struct file read_fixture(const char *name)
{
	char path[4096];

	(void)snprintf(path, sizeof(path), "%s/%s", getenv("KEEL_FIXTURES"), name);
	return read_whole(path);
}

#endif
