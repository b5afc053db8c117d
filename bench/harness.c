// SPDX-License-Identifier: BSD-3-Clause
#include "harness.h"

#include <err.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

#define STATUS "/proc/keel/status"
#define KERNEL_INVALIDATIONS "/sys/kernel/debug/keel_tlb_invalidations"

struct counters {
	long long entries;
	long long monitor_invalidations;
	long long kernel_invalidations;
	long long idle_nanoseconds;
};

void require(bool condition, const char *what)
{
	if (!condition)
		err(1, "%s", what);
}

/* Empty if the file is absent. The text lasts until the next call. */
static const char *read_text(const char *path)
{
	static char text[8192];
	size_t length = 0;
	int file = open(path, O_RDONLY);

	if (file >= 0) {
		ssize_t count;

		while ((count = read(file, text + length, sizeof(text) - 1 - length)) > 0)
			length += (size_t)count;
		close(file);
	}
	text[length] = '\0';
	return text;
}

/* Adds up the first number after each occurrence of `key`. */
static long long sum_of(const char *text, const char *key)
{
	long long sum = 0;

	while ((text = strstr(text, key))) {
		text += strlen(key);
		sum += strtoll(text + strcspn(text, " ") + strspn(text, " :"), NULL, 10);
	}
	return sum;
}

static struct counters read_counters(void)
{
	struct counters now;
	const char *text = read_text("/proc/timer_list");

	require(strstr(text, ".idle_sleeptime"), "/proc/timer_list gives no idle time");
	now.idle_nanoseconds = sum_of(text, ".idle_sleeptime");
	now.kernel_invalidations = strtoll(read_text(KERNEL_INVALIDATIONS), NULL, 10);
	text = read_text(STATUS);
	now.entries = sum_of(text, "\nentries.");
	now.monitor_invalidations = sum_of(text, "\ntlb_invalidations");
	return now;
}

static long long nanoseconds(void)
{
	struct timespec now;

	clock_gettime(CLOCK_MONOTONIC_RAW, &now);
	return now.tv_sec * 1000000000LL + now.tv_nsec;
}

static void take_sample(const struct workload *workload, bool report)
{
	if (workload->prepare)
		workload->prepare(workload->operations);

	struct counters before = read_counters();
	long long start = nanoseconds();

	workload->run(workload->operations);

	long long end = nanoseconds();
	struct counters after = read_counters();

	if (workload->finish)
		workload->finish(workload->operations);
	if (report) {
		dprintf(STDOUT_FILENO, "sample %s %u %lld %lld %lld %lld %lld\n", workload->name,
			workload->operations, end - start,
			after.idle_nanoseconds - before.idle_nanoseconds,
			after.entries - before.entries,
			after.monitor_invalidations - before.monitor_invalidations,
			after.kernel_invalidations - before.kernel_invalidations);
	}
}

/* In a process of its own, so that no workload inherits another's mappings. */
static void measure(const struct workload *workload, long samples)
{
	int status = 0;
	pid_t child = fork();

	require(child >= 0, "fork");
	if (child == 0) {
		take_sample(workload, false); /* warms the kernel's caches */
		while (samples-- > 0)
			take_sample(workload, true);
		_exit(0);
	}
	if (waitpid(child, &status, 0) != child || status != 0)
		errx(1, "%s ended with wait status %#x", workload->name, status);
}

int run_workloads(int argc, char **argv, const struct workload *workloads, size_t count)
{
	if (argc < 3)
		errx(2, "usage: %s SAMPLES NAME...", argv[0]);
	for (char **name = &argv[2]; *name; name++) {
		size_t i = 0;

		while (i < count && strcmp(workloads[i].name, *name) != 0)
			i++;
		if (i == count)
			errx(2, "there is no workload %s", *name);
		measure(&workloads[i], strtol(argv[1], NULL, 10));
	}
	dprintf(STDOUT_FILENO, "%s", read_text(STATUS));
	return 0;
}
