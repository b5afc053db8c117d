/* SPDX-License-Identifier: BSD-3-Clause */
/* Another CPU that holds a lock for a while, with no thread and so no luck involved. */
#ifndef TESTS_LATER_H
#define TESTS_LATER_H

#include <signal.h>
#include <sys/time.h>

#include "test.h"

/* Runs the action once this process has spent 20 ms of CPU time, as only a wait for it would. */
static inline void after_a_long_wait(void (*action)(int))
{
	struct itimerval timer = {.it_value.tv_usec = 20000};

	EXPECT(signal(SIGVTALRM, action) != SIG_ERR);
	EXPECT_EQ(setitimer(ITIMER_VIRTUAL, &timer, NULL), 0);
}

#endif
