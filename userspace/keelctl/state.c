// SPDX-License-Identifier: BSD-3-Clause
#include "state.h"

#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "json.h"
#include "keelctl.h"

#define STATUS_FILE "/proc/keel/status"

bool state_read(struct state *state)
{
	FILE *file = fopen(STATUS_FILE, "re");
	struct item item;

	state->count = 0;
	if (!file) {
		int error = errno;

		if (error == ENOENT && access("/proc/self", F_OK) == 0)
			return false;
		fail("mount /proc", "cannot read " STATUS_FILE ": %s", strerror(error));
	}
	while (fscanf(file, "%63s %79[^\n]", item.key, item.value) == 2) {
		if (state->count == STATE_ITEMS_MAX)
			fail("use the keelctl that came with this kernel",
			     STATUS_FILE " has over %d lines", STATE_ITEMS_MAX);
		state->items[state->count++] = item;
	}
	fclose(file);
	return true;
}

void state_require(struct state *state)
{
	if (!state_read(state))
		fail("boot a Keel image, as `keel run --mode el2` does",
		     "there is no monitor under this kernel");
}

const char *state_text(const struct state *state, const char *key)
{
	for (size_t i = 0; i < state->count; i++) {
		if (strcmp(state->items[i].key, key) == 0)
			return state->items[i].value;
	}
	return "";
}

uint64_t state_number(const struct state *state, const char *key)
{
	return strtoull(state_text(state, key), NULL, 10);
}

uint64_t item_number(const struct item *item)
{
	return strtoull(item->value, NULL, 10);
}

const char *item_under(const struct item *item, const char *prefix)
{
	size_t length = strlen(prefix);

	return strncmp(item->key, prefix, length) == 0 ? item->key + length : NULL;
}

uint64_t state_sum(const struct state *state, const char *prefix)
{
	uint64_t sum = 0;

	for (size_t i = 0; i < state->count; i++) {
		if (item_under(&state->items[i], prefix))
			sum += item_number(&state->items[i]);
	}
	return sum;
}

void state_group_as_json(const struct state *state, const char *key, const char *prefix)
{
	json_open(key, '{');
	for (size_t i = 0; i < state->count; i++) {
		const char *name = item_under(&state->items[i], prefix);

		if (name)
			json_number(name, item_number(&state->items[i]));
	}
	json_close('}');
}
