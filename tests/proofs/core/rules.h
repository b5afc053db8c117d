/* SPDX-License-Identifier: BSD-3-Clause */
/* R1 to R5, as a property of a state. */
#ifndef RULES_H
#define RULES_H

#include "model.h"

/* Whether the frame's word may have this value. */
bool is_well_formed(phys_t frame, uint32_t word);
/* A word without its count, its lock and the flags that come and go. */
uint32_t kind_of(uint32_t word);
bool may_become(uint32_t old, uint32_t word);
bool is_in_image(phys_t frame);
bool is_unprotected(uint32_t word);

bool is_link(struct mapping mapping);
bool is_leaf(struct mapping mapping);
bool links_to(struct mapping mapping, phys_t frame);
bool maps(struct mapping mapping, phys_t frame);
bool is_counted(struct mapping mapping);
bool lets_write(struct mapping mapping, phys_t frame);
bool may_flip(uint64_t bits);
bool needs_no_break(uint64_t old, uint64_t descriptor);

/* The rules for one slot and the witness. */
void slot_holds(phys_t slot);
void link_holds(struct mapping mapping, phys_t frame);
/* The whole invariant. */
void rules_hold(void);
/* Takes the state to be any that keeps the rules, and notes it as `initial`. */
void assume_rules(void);

#endif
