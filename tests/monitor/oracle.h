/* SPDX-License-Identifier: BSD-3-Clause */
/*
 * Judges R1 to R5 from the hardware's side: by all that the model TLB holds, stale or not. It calls
 * nothing in the core. It reads the frame table and the spaces only as claims to be checked.
 */
#ifndef TESTS_ORACLE_H
#define TESTS_ORACLE_H

#include "base.h"

/* Describes the first broken rule, starting with its name, or returns NULL. */
const char *oracle_verdict(void);
/* Fails the test on a verdict. The rules hold in the middle of a call too. */
void oracle_check(void);
/* For a kernel that locks with its image mapped in its own way: those attributes must stay. */
void oracle_note_image(void);

/* Covers all that a refused call must leave alone: everything but the log and the counters. */
uint64_t state_digest(void);

/* The KEEL_TABLE_ kind that the frame table gives a frame, or NOT_IN_POOL. */
#define NOT_IN_POOL 0xffU
unsigned int claimed_kind(phys_t frame);

#endif
