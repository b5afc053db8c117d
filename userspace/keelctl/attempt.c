// SPDX-License-Identifier: BSD-3-Clause
/* keelctl attempt */
#include <inttypes.h>
#include <string.h>

#include "catalogue.h"
#include "json.h"
#include "keelctl.h"
#include "refusal.h"
#include "state.h"
#include "trial.h"

#define REFUSALS_SHOWN 4
#define LIST_THEM "`keelctl attempt --list` names the attempts"

static const char *const keys[COLUMNS] = {"name", "rule", "expects", "control", "slot", "summary"};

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

	if (attempt->program)
		trial_run_program(&trial, attempt->program, attempt->fields[NAME]);
	else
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

static bool answers_to(const struct attempt *attempt, const char *word)
{
	return strcmp(attempt->fields[NAME], word) == 0 || strcmp(attempt->fields[RULE], word) == 0;
}

static void choose(struct attempt *attempts, const char *word)
{
	bool found = false;

	for (struct attempt *attempt = attempts; attempt; attempt = attempt->next) {
		if (answers_to(attempt, word))
			found = attempt->chosen = true;
	}
	if (!found)
		fail(LIST_THEM, "there is no attempt or rule '%s'", word);
}

static enum exit_status run(const struct request *request)
{
	if (request->count == 0)
		fail(LIST_THEM, "attempt needs a name, a rule, --list or --all");

	bool only_list = request->count == 1 && strcmp(request->words[0], "--list") == 0;
	bool all = only_list || (request->count == 1 && strcmp(request->words[0], "--all") == 0);
	enum exit_status status = EXIT_FINE;
	struct attempt *attempts = catalogue_read();

	for (int i = 0; !all && i < request->count; i++)
		choose(attempts, request->words[i]);
	if (request->json) {
		json_begin_report(1);
		json_open("attempts", '[');
	}
	for (const struct attempt *attempt = attempts; attempt; attempt = attempt->next) {
		if (all || attempt->chosen)
			status = report(attempt, request->json, only_list, status);
	}
	if (request->json) {
		json_close(']');
		json_end_report();
	}
	return status;
}

const struct command attempt_command = {
	.name = "attempt",
	.operands = "NAME|RULE... | --list | --all",
	.summary = "have a test kernel try to break a rule",
	.help = "Has the kernel's test code try to break a rule, and shows the effect and the\n"
		"new log records. Each attempt undoes itself. Needs root and a test kernel.\n"
		"The status is 1 if an attempt succeeded, and 2 if one went wrong.\n"
		"`keel selftest`, on the host, runs every attempt beside its control.\n",
	.run = run,
};
