/* SPDX-License-Identifier: BSD-3-Clause */
/* Takes the place of an architecture's atomic.h, and sends the code that follows to model.c. */
#ifndef HOOKS_H
#define HOOKS_H
#define HOST_ATOMIC_H

#include <stdbool.h>
#include <stdint.h>

uint32_t model_load_word(const void *word);
void model_store_word(void *word, uint32_t value);
uint64_t model_load_entry(const void *slot);
void model_store_entry(void *slot, uint64_t value);
bool model_swap_if(uint32_t *word, uint32_t expected, uint32_t desired);
bool model_increment_below(uint32_t *word, uint32_t limit);
void model_decrement_unless(uint32_t *word, uint32_t bit);

#define swap_if model_swap_if
#define increment_below model_increment_below
#define decrement_unless model_decrement_unless
#define BY_WIDTH(pointer, word, entry) __builtin_choose_expr(sizeof(*(pointer)) == 4, word, entry)
#define LOAD(pointer) BY_WIDTH(pointer, model_load_word, model_load_entry)(pointer)
#define STORE(pointer, value) BY_WIDTH(pointer, model_store_word, model_store_entry)(pointer, value)

#include "base.h"

#undef STORE_RELEASE
#define STORE_RELEASE STORE

/* core/frame-state proves that the real search gives the same answer. */
const struct range *model_ranges_find(const struct ranges *ranges, struct range wanted);
#define ranges_find model_ranges_find

#endif
