/* SPDX-License-Identifier: BSD-3-Clause */
#ifndef TESTS_LEVELS_MODEL_H
#define TESTS_LEVELS_MODEL_H

#include "choices.h"
#include "machine.h"

/* Of a CPU above level 0, and of a sealed page that a CPU maps. */
extern uint64_t rises, sightings;

/* Boots the machine too. */
void model_start(void);
/* Does one thing, and fails the test unless the monitor then agrees with the model of R11. */
void model_step(struct choices *given);

#endif
