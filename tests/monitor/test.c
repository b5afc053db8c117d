// SPDX-License-Identifier: BSD-3-Clause
#include "test.h"

#include <inttypes.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static struct test *tests;

void test_register(struct test *test)
{
	test->next = tests;
	tests = test;
}

_Noreturn void test_fail(const char *format, ...)
{
	va_list arguments;

	va_start(arguments, format);
	(void)vfprintf(stderr, format, arguments);
	va_end(arguments);
	(void)fputc('\n', stderr);
	abort(); /* the sanitizer prints the stack */
}

void expect_equal(uint64_t actual, uint64_t expected, const char *text, const char *file, int line)
{
	if (actual != expected)
		test_fail("%s:%d: %s is %#" PRIx64 ", not %#" PRIx64, file, line, text, actual,
			  expected);
}

uint64_t test_setting(const char *name, uint64_t fallback)
{
	const char *text = getenv(name);
	char *end = NULL;

	if (!text)
		return fallback;

	uint64_t value = strtoull(text, &end, 0);

	if (end == text || *end)
		test_fail("%s is \"%s\": set it to a number, or unset it", name, text);
	return value;
}

int main(int argc, char **argv)
{
	for (const struct test *test = tests; test && argc == 2; test = test->next) {
		if (strcmp(test->name, argv[1]) == 0) {
			test->run();
			return EXIT_SUCCESS;
		}
	}
	(void)fprintf(stderr, "usage: %s TEST\nThe tests are:\n", argv[0]);
	for (const struct test *test = tests; test; test = test->next)
		(void)fprintf(stderr, "  %s\n", test->name);
	return 2;
}
