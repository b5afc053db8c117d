/* SPDX-License-Identifier: BSD-3-Clause */
#ifndef TESTS_VAULT_MODEL_H
#define TESTS_VAULT_MODEL_H

#include "choices.h"
#include "reference.h"

/* So far: a REASON() for each refusal, the longest delegation, and gifts with several parents. */
extern uint32_t reasons_seen, deepest, merged;

/* Opens a store, after start_world(). */
void model_open(void);
/* Does one thing, and fails the test unless the vault then agrees with the reference. */
void model_step(struct choices *given);
/* Fails the test unless the store is empty once every handle is gone. */
void model_close(void);

#endif
