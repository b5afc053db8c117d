/* SPDX-License-Identifier: BSD-3-Clause */
/* What the runtime's test programs share. Each runs the cases that its arguments name. */
#ifndef PROBE_H
#define PROBE_H

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <trellis.h>
#include <unistd.h>

/* tests/trellis/levels */
#define STAFF __attribute__((trellis_level(1)))
#define LEFT __attribute__((trellis_level(2)))
#define RIGHT __attribute__((trellis_level(3)))
#define TOP __attribute__((trellis_level(4)))

#define EXPECT(condition) expect(condition, #condition, __LINE__)

struct test_case {
	const char *name;
	void (*run)(void);
};

static int credentials_given;
static const char *credential = "sesame";

const char *trellis_credential(int level) // NOLINT(misc-definitions-in-headers)
{
	(void)level;
	credentials_given++;
	return credential;
}

static inline void expect(int holds, const char *condition, int line)
{
	if (holds)
		return;
	printf("line %d: not so that %s\n", line, condition);
	fflush(stdout);
	_exit(1);
}

/* Whether this thread can read the byte, found without a fault. */
static inline int is_mapped(const void *address)
{
	int ends[2];

	EXPECT(pipe(ends) == 0);

	ssize_t written = write(ends[1], address, 1);

	close(ends[0]);
	close(ends[1]);
	return written == 1;
}

/* Checking a credential takes an emulated second, so several cases share one lease. */
static inline int run_cases(const struct test_case *cases, int count, char **arguments)
{
	EXPECT(count == 2 || (trellis_switch(4) == 0 && trellis_switch(0) == 0));
	for (int i = 1; i < count; i++) {
		const struct test_case *found = cases;

		while (found->name && strcmp(found->name, arguments[i]) != 0)
			found++;
		if (!found->name)
			return 2;
		found->run();
		EXPECT(trellis_current_level() == 0);
		printf("%s ok\n", found->name);
		fflush(stdout);
	}
	return 0;
}

#endif
