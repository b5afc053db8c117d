/* SPDX-License-Identifier: BSD-3-Clause */
#ifndef TESTS_EXPECT_H
#define TESTS_EXPECT_H

#include <err.h>
#include <errno.h>
#include <stdlib.h>

#include "rig.h"

#define EXPECT(actual, expected) expect((long)(actual), (long)(expected), #actual, __LINE__)
#define TERMS(...) ((struct keel_terms){__VA_ARGS__})

static inline void expect(long actual, long expected, const char *text, int line)
{
	if (actual != expected)
		errx(EXIT_FAILURE, "line %d: %s is %ld, not %ld", line, text, actual, expected);
}

#endif
