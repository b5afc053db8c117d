/* SPDX-License-Identifier: BSD-3-Clause */
/* Invents calls. Most are well formed, so that deep states are reached; some are bent a little. */
#ifndef TESTS_ADVERSARY_H
#define TESTS_ADVERSARY_H

#include "calls.h"
#include "choices.h"

#define PLAY_SPACES 8U
#define FIRMWARE_REQUEST KEEL_CALL_LIMIT /* a number whose arguments are SMCCC's first four */

struct request {
	uintptr_t number;
	uint64_t arguments[4];
};

/* After a boot: puts some of the frames that it plays with in the pool, and some in tables. */
void open_game(void);

/* Safe to call from several threads, each with its own choices. It may write to LIST. */
struct request next_request(struct choices *choices);
/* Any number, with arguments of any kind. */
struct request wild_request(struct choices *choices);
/* Through call() or call_firmware(). */
struct reply make_request(struct request request);

/* For other generators. */
phys_t any_frame(struct choices *choices);
/* If it finds no such frame, any other makes a call that is worth refusing. */
phys_t frame_like(struct choices *choices, uint32_t mask, uint32_t wanted);
uint64_t any_space(struct choices *choices);
uint64_t descriptor_for(struct choices *choices, phys_t slot);
/* Now and then, spoils one argument. */
void bend(struct choices *choices, struct request *request);

/* Successes, by the number of the request. */
struct tally {
	uint64_t successes[FIRMWARE_REQUEST + 1];
};

/* Fails the test unless each call has succeeded its fair share of this many attempts. */
void expect_fair_shares(const struct tally *tally, uint64_t attempts);

#endif
