/* SPDX-License-Identifier: BSD-3-Clause */
/* What the guest side of every benchmark shares. */
#ifndef BENCH_HARNESS_H
#define BENCH_HARNESS_H

#include <stdbool.h>
#include <stddef.h>
#include <sys/types.h>

/*
 * One round is `prepare`, then `run`, which alone is timed, then `finish`. A workload has a process
 * of its own, so what lasts for all its rounds can be undone by atexit().
 */
struct workload {
	const char *name;
	unsigned int operations;
	void (*run)(unsigned int operations);
	void (*prepare)(unsigned int operations); /* may be NULL */
	void (*finish)(unsigned int operations);  /* may be NULL */
};

/* Ends the program unless `condition` holds: an operation that fails must not count as fast. */
void require(bool condition, const char *what);

/* Ends the program unless this child ends with status 0. */
void await_success(pid_t child);

/* Idles while the kernel does what it has put off, such as freeing after RCU. For `prepare`. */
void settle(void);

/* Leaves out the running workload, which this machine cannot do. */
_Noreturn void skip_workload(const char *reason);

/* Makes each of the running workload's samples the sum of so many rounds, and not of one. */
void use_rounds(unsigned int count);

/* For a program whose workloads share their functions. */
const char *running_workload(void);

/* Takes the command line `PROGRAM [--cycles] SAMPLES NAME...`. */
int run_workloads(const char *suite, int argc, char **argv, const struct workload *workloads,
		  size_t count);

#endif
