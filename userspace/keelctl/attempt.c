// SPDX-License-Identifier: BSD-3-Clause
/* keelctl attempt */
#include <errno.h>
#include <inttypes.h>
#include <string.h>

#include "json.h"
#include "keelctl.h"
#include "refusal.h"
#include "state.h"
#include "trial.h"

#define REFUSALS_SHOWN 4
#define LIST_THEM "`keelctl attempt --list` names the attempts"

/* The columns of the kernel's list, by their names in JSON. */
enum column {
	NAME,
	RULE,
	EXPECTS,
	CONTROL,
	SLOT,
	SUMMARY,
	COLUMNS
};
static const char *const keys[COLUMNS] = {"name", "rule", "expects", "control", "slot", "summary"};

struct attempt {
	char *fields[COLUMNS];
	char line[512];
};

static FILE *open_list(void)
{
	FILE *list = fopen(SELFTEST_FOLDER "/attempts", "re");

	if (!list && errno == ENOENT)
		fail("boot a test kernel (`keel run` without --release), and mount debugfs",
		     "there is no " SELFTEST_FOLDER ": this kernel holds no test code");
	if (!list)
		fail("run as root", "cannot read " SELFTEST_FOLDER ": %s", strerror(errno));
	return list;
}

static bool read_attempt(FILE *list, struct attempt *attempt)
{
	return fgets(attempt->line, sizeof(attempt->line), list) &&
	       split_fields(attempt->line, attempt->fields, COLUMNS);
}

static bool find_attempt(FILE *list, const char *name, struct attempt *attempt)
{
	rewind(list);
	while (read_attempt(list, attempt)) {
		if (strcmp(attempt->fields[NAME], name) == 0)
			return true;
	}
	return false;
}

static uint64_t refusals_so_far(void)
{
	static struct state state;

	state_read(&state);
	return state_number(&state, "refusals");
}

static void show_refusals_after(uint64_t earlier, bool json)
{
	FILE *log = refusals_open();
	struct refusal refusal;

	for (int shown = 0; shown < REFUSALS_SHOWN && refusal_read(log, &refusal);) {
		if (refusal.sequence <= earlier)
			continue;
		shown++;
		if (json)
			refusal_as_json(&refusal);
		else
			printf("    logged as #%" PRIu64 " under %s: %s\n", refusal.sequence,
			       refusal.rule, refusal.meaning);
	}
	fclose(log);
}

static enum exit_status make(const struct attempt *attempt, bool json)
{
	uint64_t earlier = refusals_so_far();
	struct trial trial;

	trial_run(&trial, attempt->fields[NAME]);

	uint64_t logged = refusals_so_far() - earlier;

	if (json) {
		json_text("outcome", trial.outcome);
		json_text("detail", trial.detail);
		json_flag("killed", trial.killed);
		json_number("logged", logged);
		json_open("refusals", '[');
	} else {
		printf("    %s: %s\n", trial.outcome, trial.detail);
		if (trial.killed)
			puts("    the kernel killed the process that asked");
	}
	if (logged)
		show_refusals_after(earlier, json);
	if (json)
		json_close(']');
	if (strcmp(trial.outcome, "failed") == 0)
		return EXIT_TROUBLE;
	return strcmp(trial.outcome, "succeeded") == 0 ? EXIT_UNPROTECTED : EXIT_FINE;
}

/* Returns the worse of `status` and this attempt's. */
static enum exit_status report(const struct attempt *attempt, bool json, bool only_list,
			       enum exit_status status)
{
	char *const *fields = attempt->fields;

	if (json) {
		json_open(NULL, '{');
		for (int i = 0; i < COLUMNS; i++)
			json_text(keys[i], *fields[i] ? fields[i] : NULL);
	} else if (only_list) {
		printf("%-5s%-30s%s\n", fields[RULE], fields[NAME], fields[SUMMARY]);
	} else {
		printf("%s (%s): %s\n", fields[NAME], fields[RULE], fields[SUMMARY]);
	}

	enum exit_status own = only_list ? EXIT_FINE : make(attempt, json);

	if (json)
		json_close('}');
	return own > status ? own : status;
}

static enum exit_status run(const struct request *request)
{
	if (request->count == 0)
		fail(LIST_THEM, "attempt needs a name, --list or --all");

	bool only_list = request->count == 1 && strcmp(request->words[0], "--list") == 0;
	bool all = only_list || (request->count == 1 && strcmp(request->words[0], "--all") == 0);
	enum exit_status status = EXIT_FINE;
	FILE *list = open_list();
	struct attempt attempt;

	for (int i = 0; !all && i < request->count; i++) {
		if (!find_attempt(list, request->words[i], &attempt))
			fail(LIST_THEM, "there is no attempt '%s'", request->words[i]);
	}
	if (request->json) {
		json_begin_report(1);
		json_open("attempts", '[');
	}
	while (all && read_attempt(list, &attempt))
		status = report(&attempt, request->json, only_list, status);
	for (int i = 0; !all && i < request->count; i++) {
		if (find_attempt(list, request->words[i], &attempt))
			status = report(&attempt, request->json, false, status);
	}
	if (request->json) {
		json_close(']');
		json_end_report();
	}
	fclose(list);
	return status;
}

const struct command attempt_command = {
	.name = "attempt",
	.operands = "NAME... | --list | --all",
	.summary = "have a test kernel try to break a rule",
	.help = "Has the kernel's test code try to break a rule, and shows the effect and the new "
		"log\n"
		"records. Each attempt undoes itself. Needs root and a test kernel. The status is "
		"1\n"
		"if an attempt succeeded, and 2 if one went wrong. `keel selftest`, on the host, "
		"runs\n"
		"every attempt beside its control.\n",
	.run = run,
};
