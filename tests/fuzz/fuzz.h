/* SPDX-License-Identifier: BSD-3-Clause */
/* Between libFuzzer and a target. See docs/fuzzing.md. */
#ifndef FUZZ_FUZZ_H
#define FUZZ_FUZZ_H

#include "choices.h"
#include "test.h"

/* Each target supplies these. Every input starts from the state that the first leaves. */
void fuzz_set_up(void);
void fuzz_one(const uint8_t *bytes, size_t size);

/* In setting up: a sound input, which is saved in $KEEL_FUZZ_SEEDS if that is set. */
void offer_seed(const void *bytes, size_t size);

/* Counts a call, or a file offered to a parser. A new pair of outcomes in a row is progress. */
void note_outcome(uint64_t what, uint64_t status);

/* Differs between inputs, and is the same whenever one is run again. */
uint64_t hash_of(const uint8_t *bytes, size_t size);

/* For a target whose inputs are steps: takes the choices for the next, if there is one. */
bool next_step(struct choices *choices, const uint8_t **bytes, size_t *size);

/* For a target whose input is a structure: what the input lacks is zero. */
void read_input(void *structure, size_t room, const uint8_t *bytes, size_t size);

/* For a target with the host's machine: its RAM too goes back to this state after each input. */
void keep_ram(void);
/* The same, after the monitor has stopped a boot. It may, unless it had lost its way. */
void note_stop(void);

size_t LLVMFuzzerMutate(uint8_t *bytes, size_t size, size_t room);
size_t LLVMFuzzerCustomMutator(uint8_t *bytes, size_t size, size_t room, unsigned int seed);

#endif
