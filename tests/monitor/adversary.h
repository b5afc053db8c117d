/* SPDX-License-Identifier: BSD-3-Clause */
/* Invents calls. Most are well formed, so that deep states are reached; some are bent a little. */
#ifndef TESTS_ADVERSARY_H
#define TESTS_ADVERSARY_H

#include "calls.h"

#define FIRMWARE_REQUEST KEEL_CALL_LIMIT /* a number whose arguments are SMCCC's first four */

struct request {
	uintptr_t number;
	uint64_t arguments[4];
};

/* After a boot: puts some of the frames that it plays with in the pool, and some in tables. */
void open_game(void);

/* Safe to call from several threads, each with its own `random`. It may write to LIST. */
struct request next_request(uint64_t *random);

/* Successes, by the number of the request. */
struct tally {
	uint64_t successes[FIRMWARE_REQUEST + 1];
};

/* Fails the test unless each call has succeeded its fair share of this many attempts. */
void expect_fair_shares(const struct tally *tally, uint64_t attempts);

#endif
