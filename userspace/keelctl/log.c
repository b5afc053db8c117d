// SPDX-License-Identifier: BSD-3-Clause
/* keelctl log */
#include <inttypes.h>

#include "json.h"
#include "keelctl.h"
#include "refusal.h"
#include "state.h"

static void show_text(const struct refusal *refusal, uint64_t lost)
{
	if (lost)
		printf("(%" PRIu64 " refusals were counted, but later ones took their place)\n",
		       lost);
	printf("#%" PRIu64 " %s %s: %s\n", refusal->sequence, refusal->rule, refusal->name,
	       refusal->meaning);
	printf("    CPU %" PRIu64 " in %s, address %s, old %s, new %s\n", refusal->cpu,
	       refusal->function, refusal->address, refusal->old_value, refusal->new_value);
}

static enum exit_status run(const struct request *request)
{
	static struct state state;
	struct refusal refusal;
	uint64_t last = 0;
	uint64_t kept = 0;

	state_require(&state);

	FILE *log = refusals_open();

	if (request->json) {
		json_begin_report(1);
		json_open("refusals", '[');
	}
	for (; refusal_read(log, &refusal); last = refusal.sequence, kept++) {
		if (request->json)
			refusal_as_json(&refusal);
		else
			show_text(&refusal, refusal.sequence - last - 1);
	}
	fclose(log);
	if (request->json) {
		json_close(']');
		json_number("overwritten", last - kept);
		json_end_report();
	} else if (!kept) {
		puts("The monitor has refused nothing.");
	}
	return EXIT_FINE;
}

const struct command log_command = {
	.name = "log",
	.summary = "what the monitor has refused",
	.help = "Shows the first refusals since boot and the latest ones: rule, CPU, caller, "
		"address,\n"
		"and the old and the requested value. R0 is a request that broke no rule but "
		"could\n"
		"not be met. Needs root.\n",
	.run = run,
};
