/* SPDX-License-Identifier: BSD-3-Clause */
/* What the guest side of every benchmark shares. tools/keel/bench/workload.py reads its output. */
#ifndef BENCH_HARNESS_H
#define BENCH_HARNESS_H

#include <stdbool.h>
#include <stddef.h>

/* One sample is `prepare`, then `run`, which alone is timed, then `finish`. */
struct workload {
	const char *name;
	unsigned int operations;
	void (*run)(unsigned int operations);
	void (*prepare)(unsigned int operations); /* may be NULL */
	void (*finish)(unsigned int operations);  /* may be NULL */
};

/* Ends the program unless `condition` holds: an operation that fails must not count as fast. */
void require(bool condition, const char *what);

/* Takes the command line `PROGRAM SAMPLES NAME...`. */
int run_workloads(int argc, char **argv, const struct workload *workloads, size_t count);

#endif
