// SPDX-License-Identifier: BSD-3-Clause
#include "cycles.h"

#include <err.h>
#include <linux/perf_event.h>
#include <stdint.h>
#include <sys/syscall.h>
#include <unistd.h>

enum {
	MAX_CPUS = 64,
	EVERY_PROCESS = -1,
	NO_GROUP = -1
};

static int counters[MAX_CPUS];
static int opened;

/*
 * A counter of a CPU, unlike one of a process, adds nothing to a fork or a switch, and sees the
 * services too. With exclude_hv clear, Linux asks the PMU to count at EL2, where the monitor may
 * be.
 */
static int open_counter(int cpu)
{
	struct perf_event_attr event = {
		.type = PERF_TYPE_HARDWARE,
		.size = sizeof(event),
		.config = PERF_COUNT_HW_CPU_CYCLES,
		.pinned = 1, /* never shared in turns: it counts all the time, or cannot be read */
	};

	return (int)syscall(SYS_perf_event_open, &event, EVERY_PROCESS, cpu, NO_GROUP,
			    PERF_FLAG_FD_CLOEXEC);
}

void start_counting_cycles(void)
{
	long online = sysconf(_SC_NPROCESSORS_ONLN);

	for (int cpu = 0; cpu < MAX_CPUS && opened < online; cpu++) {
		int counter = open_counter(cpu);

		if (counter >= 0)
			counters[opened++] = counter;
	}
	if (opened < online) {
		warnx("only %d of %ld CPUs have a cycle counter, so no cycles are counted", opened,
		      online);
		while (opened > 0)
			close(counters[--opened]);
	}
}

long long read_cycles(void)
{
	long long sum = opened ? 0 : -1;

	for (int i = 0; i < opened; i++) {
		uint64_t count = 0;

		if (read(counters[i], &count, sizeof(count)) != sizeof(count))
			return -1;
		sum += (long long)count;
	}
	return sum;
}
