/* SPDX-License-Identifier: BSD-3-Clause */
/* The lines that a benchmark prints. tools/keel/bench/records.py reads them. */
#ifndef BENCH_RECORD_H
#define BENCH_RECORD_H

#define MONITOR_STATUS "/proc/keel/status"

/* Says what is being measured, and whether the monitor and the policy are enforcing. */
void begin_run(const char *suite);

/* Takes "row=NAME operations=N ns=N", then any other totals. A child process may call it. */
__attribute__((format(printf, 1, 2))) void print_sample(const char *format, ...);

/* Says again what is enforcing, and how many samples a reader should have seen. */
void end_run(unsigned int samples);

/* Empty if the file is absent. The text lasts until the next call. */
const char *read_text(const char *path);

/* The kernel's own TLB invalidations so far. -1 unless it is a test kernel, which counts them. */
long long kernel_invalidations(void);

/* Adds up the first number after each occurrence of `key`. -1 if there is none. */
long long sum_of(const char *text, const char *key);

#endif
