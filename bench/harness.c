// SPDX-License-Identifier: BSD-3-Clause
#include "harness.h"

#include <err.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

#include "cycles.h"
#include "record.h"

enum {
	MAX_SAMPLES = 100,
	SKIPPED_STATUS = 77,
	SETTLE_MICROSECONDS = 50000,
	FIELD_SIZE = 40
};

enum counter {
	NANOSECONDS,
	IDLE_NANOSECONDS,
	ENTRIES,
	MONITOR_TLB,
	KERNEL_TLB,
	CYCLES,
	COUNTERS
};

static const char *const field_names[COUNTERS] = {
	"ns", "idle_ns", "entries", "monitor_tlb", "kernel_tlb", "cycles",
};

/* What this system does not count is negative. */
struct counts {
	long long of[COUNTERS];
};

static const struct workload *running;
static unsigned int rounds = 1;

void require(bool condition, const char *what)
{
	if (!condition)
		err(1, "%s", what);
}

void await_success(pid_t child)
{
	int status = 0;

	require(child > 0 && waitpid(child, &status, 0) == child, "cannot start a child");
	if (status != 0)
		errx(1, "a child ended with wait status %#x", status);
}

void settle(void)
{
	usleep(SETTLE_MICROSECONDS);
}

_Noreturn void skip_workload(const char *reason)
{
	errx(SKIPPED_STATUS, "%s is left out: %s", running->name, reason);
}

void use_rounds(unsigned int count)
{
	rounds = count;
}

const char *running_workload(void)
{
	return running->name;
}

static void read_kernel_counters(struct counts *now)
{
	now->of[IDLE_NANOSECONDS] = sum_of(read_text("/proc/timer_list"), ".idle_sleeptime");
	now->of[KERNEL_TLB] = kernel_invalidations();
}

static void read_monitor_counters(struct counts *now)
{
	const char *text = read_text(MONITOR_STATUS);

	now->of[ENTRIES] = sum_of(text, "\nentries.");
	now->of[MONITOR_TLB] = sum_of(text, "\ntlb_invalidations");
}

static long long nanoseconds(void)
{
	struct timespec now;

	clock_gettime(CLOCK_MONOTONIC_RAW, &now);
	return now.tv_sec * 1000000000LL + now.tv_nsec;
}

/* The cheaper a counter is to read, the nearer to the work it is read. */
static void add_round(struct counts *total)
{
	struct counts before;
	struct counts after;

	if (running->prepare)
		running->prepare(running->operations);
	read_kernel_counters(&before);
	read_monitor_counters(&before);
	before.of[CYCLES] = read_cycles();
	before.of[NANOSECONDS] = nanoseconds();

	running->run(running->operations);

	after.of[NANOSECONDS] = nanoseconds();
	after.of[CYCLES] = read_cycles();
	read_monitor_counters(&after);
	read_kernel_counters(&after);
	if (running->finish)
		running->finish(running->operations);

	for (int i = 0; i < COUNTERS; i++) {
		bool counted = before.of[i] >= 0 && after.of[i] >= 0 && total->of[i] >= 0;

		total->of[i] = counted ? total->of[i] + after.of[i] - before.of[i] : -1;
	}
}

static void report(const struct counts *sample)
{
	char fields[COUNTERS * FIELD_SIZE] = "";

	for (int i = 0; i < COUNTERS; i++) {
		if (sample->of[i] >= 0)
			(void)snprintf(fields + strlen(fields), FIELD_SIZE, " %s=%lld",
				       field_names[i], sample->of[i]);
	}
	print_sample("row=%s operations=%u%s", running->name, rounds * running->operations, fields);
}

/* Nothing is printed until the last sample is in: the console's work would fall within the next. */
static void take_samples(unsigned int count)
{
	struct counts warming = {0};
	struct counts samples[count];

	memset(samples, 0, sizeof(samples));
	add_round(&warming);
	for (unsigned int i = 0; i < count; i++) {
		for (unsigned int round = 0; round < rounds; round++)
			add_round(&samples[i]);
	}
	for (unsigned int i = 0; i < count; i++)
		report(&samples[i]);
}

/* In a process of its own, so that no workload inherits another's mappings. False if skipped. */
static bool measure(unsigned int samples)
{
	int status = 0;
	pid_t child = fork();

	require(child >= 0, "fork");
	if (child == 0) {
		take_samples(samples);
		exit(0);
	}
	require(waitpid(child, &status, 0) == child, "waitpid");
	if (WIFEXITED(status) && WEXITSTATUS(status) == SKIPPED_STATUS)
		return false;
	if (status != 0)
		errx(1, "%s ended with wait status %#x", running->name, status);
	return true;
}

static const struct workload *find(const char *name, const struct workload *workloads, size_t count)
{
	for (size_t i = 0; i < count; i++) {
		if (strcmp(workloads[i].name, name) == 0)
			return &workloads[i];
	}
	errx(2, "there is no workload %s", name);
}

int run_workloads(const char *suite, int argc, char **argv, const struct workload *workloads,
		  size_t count)
{
	bool cycles = argc > 1 && strcmp(argv[1], "--cycles") == 0;
	char **words = argv + 1 + cycles;
	char *rest = "";
	long samples = argc >= 3 + cycles ? strtol(words[0], &rest, 10) : 0;
	unsigned int printed = 0;

	if (*rest || samples < 1 || samples > MAX_SAMPLES)
		errx(2, "usage: %s [--cycles] SAMPLES NAME..., with 1 to %d samples", argv[0],
		     MAX_SAMPLES);
	for (char **name = words + 1; *name; name++)
		find(*name, workloads, count);
	if (cycles)
		start_counting_cycles();

	begin_run(suite);
	for (char **name = words + 1; *name; name++) {
		running = find(*name, workloads, count);
		if (measure((unsigned int)samples))
			printed += (unsigned int)samples;
	}
	end_run(printed);
	return 0;
}
