/* SPDX-License-Identifier: BSD-3-Clause */
/* What a harness supplies if its loops are cut. See cuts.py. */
#ifndef CUT_H
#define CUT_H

#include "proof.h"

/* All that a loop may change beside its own variables. An invariant can refer to `before`. */
struct state;
extern struct state now;

/* Gives any value to these parts of the state. */
void forget(unsigned int parts);
/* Proves that all but these parts are as they were. */
void keeps(const struct state *before, unsigned int parts);

/* An invariant is written once, with HOLDS(), and serves both to be proved and to be assumed. */
extern bool assuming;
#define HOLDS(condition, claim)                   \
	({                                        \
		bool holds_ = (condition);        \
		PROVE(assuming || holds_, claim); \
		ASSUME(holds_);                   \
	})
#define ASSUMING(invariant) (assuming = true, (invariant), assuming = false)

#endif
