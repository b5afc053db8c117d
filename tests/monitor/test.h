/* SPDX-License-Identifier: BSD-3-Clause */
/* The runner takes one test's name, so each test has a process and a monitor to itself. */
#ifndef TESTS_TEST_H
#define TESTS_TEST_H

#include "base.h"

struct test {
	const char *name;
	void (*run)(void);
	struct test *next;
};

void test_register(struct test *test);
_Noreturn void test_fail(const char *format, ...) __attribute__((format(printf, 1, 2)));
void expect_equal(uint64_t actual, uint64_t expected, const char *text, const char *file, int line);

/* A number from the environment, for longer runs than the default. */
uint64_t test_setting(const char *name, uint64_t fallback);

#define TEST(name)                                                     \
	static void name(void);                                        \
	__attribute__((constructor)) static void register_##name(void) \
	{                                                              \
		static struct test test = {#name, name, NULL};         \
		test_register(&test);                                  \
	}                                                              \
	static void name(void)

#define EXPECT_EQ(actual, expected) \
	expect_equal((uint64_t)(actual), (uint64_t)(expected), #actual, __FILE__, __LINE__)
#define EXPECT(condition) expect_equal(!!(condition), true, #condition, __FILE__, __LINE__)

#endif
