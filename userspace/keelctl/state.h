/* SPDX-License-Identifier: BSD-3-Clause */
/* /proc/keel/status: one key and one value on each line. */
#ifndef KEELCTL_STATE_H
#define KEELCTL_STATE_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#define STATE_ITEMS_MAX 256

struct state {
	size_t count;
	struct item {
		char key[64];
		char value[80];
	} items[STATE_ITEMS_MAX];
};

/* False, and an empty state, if there is no monitor. */
bool state_read(struct state *state);
void state_require(struct state *state);

/* A missing key reads as "" or 0. */
const char *state_text(const struct state *state, const char *key);
uint64_t state_number(const struct state *state, const char *key);

uint64_t item_number(const struct item *item);
/* The rest of the item's key, or NULL if it does not start with `prefix`. */
const char *item_under(const struct item *item, const char *prefix);

uint64_t state_sum(const struct state *state, const char *prefix);
void state_group_as_json(const struct state *state, const char *key, const char *prefix);

#endif
