/* SPDX-License-Identifier: BSD-3-Clause */
/* Any of SELinux's calls, with any arguments. */
#ifndef TESTS_SELINUX_HOSTILE_H
#define TESTS_SELINUX_HOSTILE_H

#include "choices.h"
#include "machine.h"

#define SPACES 6

/* The first and every odd one are in `daemon`, and the rest have no domain yet. */
extern uint64_t spaces[SPACES];

void boot_with_spaces(void);
uint64_t any_question(struct choices *choices);
void any_call(unsigned int cpu, struct choices *choices);

/* Fails the test unless each cached answer is what asking gives now. Returns how many there are. */
unsigned int expect_true_cache(void);

#endif
