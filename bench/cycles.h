/* SPDX-License-Identifier: BSD-3-Clause */
/* The PMU's cycles, of all CPUs together, in user space, the kernel and EL2. */
#ifndef BENCH_CYCLES_H
#define BENCH_CYCLES_H

/* Warns, and counts nothing, unless every online CPU has a counter. */
void start_counting_cycles(void);

/* Negative if they are not being counted. */
long long read_cycles(void);

#endif
