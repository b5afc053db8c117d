// SPDX-License-Identifier: BSD-3-Clause
/* keelctl stats */
#include <inttypes.h>
#include <stdio.h>

#include "json.h"
#include "keelctl.h"
#include "state.h"

static const char *const totals[] = {
	"tlb_invalidations", "cpu_starts", "pool_frames", "pool_free_frames", "split_blocks", NULL,
};

static const char *const level_counts[] = {
	"levels.realms", "levels.challenges",	  "levels.leases",
	"levels.raises", "levels.raises_refused", NULL,
};

static const char *level_count_name(size_t index)
{
	return level_counts[index] + sizeof("levels");
}

static void show_group(const struct state *state, const char *title, const char *prefix)
{
	printf("%-22s%12" PRIu64 "\n", title, state_sum(state, prefix));
	for (size_t i = 0; i < state->count; i++) {
		const char *name = item_under(&state->items[i], prefix);

		if (name)
			printf("  %-20s%12s\n", name, state->items[i].value);
	}
}

static enum exit_status run(const struct request *request)
{
	static struct state state;

	state_require(&state);
	if (request->json) {
		json_begin_report(1);
		state_group_as_json(&state, "entries", "entries.");
		state_group_as_json(&state, "refusals", "refusals.");
		json_open("levels", '{');
		for (size_t i = 0; level_counts[i]; i++)
			json_number(level_count_name(i), state_number(&state, level_counts[i]));
		json_close('}');
		for (size_t i = 0; totals[i]; i++)
			json_number(totals[i], state_number(&state, totals[i]));
		json_end_report();
		return EXIT_FINE;
	}
	show_group(&state, "entries", "entries.");
	show_group(&state, "refusals", "refusals.");
	puts("levels");
	for (size_t i = 0; level_counts[i]; i++)
		printf("  %-20s%12s\n", level_count_name(i), state_text(&state, level_counts[i]));
	for (size_t i = 0; totals[i]; i++)
		printf("%-22s%12" PRIu64 "\n", totals[i], state_number(&state, totals[i]));
	return EXIT_FINE;
}

const struct command stats_command = {
	.name = "stats",
	.summary = "every counter",
	.help = "Shows monitor entries by call, refusals by rule, leases and raises of levels,\n"
		"the monitor's TLB invalidations, CPU starts and the table pool. Counters run\n"
		"from boot, summed over all CPUs.\n",
	.run = run,
};
