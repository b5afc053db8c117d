/* SPDX-License-Identifier: BSD-3-Clause */
/* For the targets on the machine of tests/monitor, whose oracle judges every call. */
#ifndef FUZZ_GAME_H
#define FUZZ_GAME_H

#include "fuzz.h"
#include "kernel.h"
#include "secure_world.h"

/* Any call of the core's, or to firmware. It may make a few others first. */
struct request core_request(struct choices *choices);

/* One step in this many is watched closely, or none if it is 0. KEEL_FUZZ_WATCH sets it. */
extern uint64_t close_watch_period;

/* Makes a call for each step, on any CPU. */
void play(const uint8_t *bytes, size_t size, struct request (*next)(struct choices *choices));

#endif
