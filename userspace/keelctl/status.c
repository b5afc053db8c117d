// SPDX-License-Identifier: BSD-3-Clause
/* keelctl status */
#include <inttypes.h>
#include <stdio.h>
#include <unistd.h>

#include <keel/abi.h>

#include "json.h"
#include "keelctl.h"
#include "state.h"

static const struct {
	enum keel_check bit;
	const char *name;
} checks[] = {
	{KEEL_CHECK_HIDDEN_MEMORY, "hidden-memory"},
	{KEEL_CHECK_STAGE2, "stage2"},
	{KEEL_CHECK_LOG, "log"},
	{KEEL_CHECK_SCAN, "scan"},
};
#define CHECKS (sizeof(checks) / sizeof(checks[0]))

static void show_json(const struct state *state)
{
	json_text("mode", state_text(state, "mode"));
	json_number("abi_version", state_number(state, "abi_version"));
	json_flag("locked", state_number(state, "locked"));
	json_flag("test_build", state_number(state, "test_build"));
	json_open("disabled_checks", '[');
	for (size_t i = 0; i < CHECKS; i++) {
		if (state_number(state, "disabled_checks") & checks[i].bit)
			json_text(NULL, checks[i].name);
	}
	json_close(']');
	json_number("cpus_covered", state_number(state, "cpus_covered"));
	json_number("cpus_online", (uint64_t)sysconf(_SC_NPROCESSORS_ONLN));
	json_number("monitor_bytes", state_number(state, "monitor_bytes"));
	json_number("entries", state_sum(state, "entries."));
	json_number("refusals", state_number(state, "refusals"));
	state_group_as_json(state, "refusals_by_rule", "refusals.");
}

static void show_text(const struct state *state)
{
	printf("Monitor:   %s mode, %s\n", state_text(state, "mode"),
	       state_number(state, "locked") ? "locked" : "NOT LOCKED");
	printf("Build:     %s\n", state_number(state, "test_build")
					  ? "test (it holds test code: not for a real device)"
					  : "release");
	for (size_t i = 0; i < CHECKS; i++) {
		if (state_number(state, "disabled_checks") & checks[i].bit)
			printf("WARNING:   the %s check is off\n", checks[i].name);
	}
	printf("CPUs:      %" PRIu64 " covered, %ld online\n", state_number(state, "cpus_covered"),
	       sysconf(_SC_NPROCESSORS_ONLN));
	printf("Memory:    %" PRIu64 " KiB for the monitor, %" PRIu64 " frames in the table pool\n",
	       state_number(state, "monitor_bytes") / 1024, state_number(state, "pool_frames"));
	printf("Entries:   %" PRIu64 "\n", state_sum(state, "entries."));
	printf("Refusals:  %" PRIu64, state_number(state, "refusals"));
	for (size_t i = 0; i < state->count; i++) {
		const char *rule = item_under(&state->items[i], "refusals.");

		if (rule)
			printf(", %s under %s", state->items[i].value, rule);
	}
	putchar('\n');
}

static enum exit_status run(const struct request *request)
{
	static struct state state;
	bool present = state_read(&state);

	if (request->json) {
		json_begin_report(1);
		json_flag("monitor", present);
		if (present)
			show_json(&state);
		json_end_report();
	} else if (present) {
		show_text(&state);
	} else {
		puts("Monitor:   none. Keel does not protect this kernel.");
	}
	return present ? EXIT_FINE : EXIT_UNPROTECTED;
}

const struct command status_command = {
	.name = "status",
	.summary = "the monitor's mode, the CPUs it covers, and its totals",
	.help = "Shows the monitor's mode and build, the CPUs that have run under it, and how "
		"often\n"
		"it was entered and refused. The status is 1 if there is no monitor.\n",
	.run = run,
};
