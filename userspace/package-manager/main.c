// SPDX-License-Identifier: BSD-3-Clause
/* pm: the package manager's command line. */
#include <stdlib.h>
#include <sys/stat.h>

#include "../service/channel.h"
#include "change.h"
#include "grant.h"
#include "install.h"
#include "report.h"
#include "serve.h"

#define USAGE_STATUS 2
#define START_FAILURE_STATUS 125 /* apart from the statuses that components commonly give */

static bool json;
static int component_status;

static bool run_install(char **operands)
{
	struct record app;

	if (!change_lock() || !install(operands[0], &app))
		return false;
	if (json)
		report_app(&app, true);
	else
		printf("installed %s, version %u%s\n", app.package, app.version,
		       app.development_key ? " (development key)" : "");
	return true;
}

static bool run_uninstall(char **operands)
{
	return change_lock() && uninstall(operands[0]);
}

static bool run_list(char **operands)
{
	(void)operands;
	return change_lock() && report_list(json);
}

static bool run_show(char **operands)
{
	struct record app;

	if (!change_lock() || !record_find(&app, operands[0], NULL))
		return false;
	report_app(&app, json);
	return true;
}

/* The command line, from the word "start" on, is the zygote's request. */
static bool run_start(char **operands)
{
	if (exists(STORE_PENDING)) {
		if (!change_lock())
			return false;
		store_unlock();
	}
	return channel_ask(ZYGOTE_SOCKET, (const char **)operands - 1, true, &component_status);
}

static bool run_stop(char **operands)
{
	return change_lock() && stop_app(operands[0]);
}

static bool run_grant(char **operands)
{
	return change_lock() && set_grant(operands[0], operands[1], true);
}

static bool run_revoke(char **operands)
{
	return change_lock() && set_grant(operands[0], operands[1], false);
}

static bool run_load_module(char **operands)
{
	return change_lock() && load_module(operands[0]);
}

static bool run_unload_module(char **operands)
{
	return change_lock() && unload_module(operands[0]);
}

static bool run_serve(char **operands)
{
	(void)operands;
	return serve();
}

static const struct command {
	const char *name, *usage, *summary;
	bool (*run)(char **operands);
	int operands;
	bool reports;	/* takes --json */
	bool passes_on; /* what follows its operands is another program's */
} commands[] = {
	{"install", "FILE [--json]", "Install or update an app", run_install, 1, true, false},
	{"uninstall", "PACKAGE", "Remove an app and its data", run_uninstall, 1, false, false},
	{"list", "[--json]", "List the apps", run_list, 0, true, false},
	{"show", "PACKAGE [--json]", "Show an app's permissions and contexts", run_show, 1, true,
	 false},
	{"start", "PACKAGE COMPONENT [ARGUMENT...]", "Run a component, and exit with its status",
	 run_start, 2, false, true},
	{"stop", "PACKAGE", "End all of an app's processes", run_stop, 1, false, false},
	{"grant", "PACKAGE PERMISSION", "Grant a dangerous permission", run_grant, 2, false, false},
	{"revoke", "PACKAGE PERMISSION", "Take one back, with all that was lent from it",
	 run_revoke, 2, false, false},
	{"load-module", "FOLDER", "Add a policy module with no app", run_load_module, 1, false,
	 false},
	{"unload-module", "PACKAGE", "Remove such a module", run_unload_module, 1, false, false},
	{"serve", "", "Start the service behind pm-label; the boot does this", run_serve, 0, false,
	 false},
	{NULL, NULL, NULL, NULL, 0, false, false},
};

static bool asks_for_help(const char *word)
{
	return strcmp(word, "--help") == 0 || strcmp(word, "-h") == 0;
}

static int fail(int status)
{
	fprintf(stderr, "pm: error: %s\n", problem_text());
	return status;
}

static int run(const struct command *command, char **words)
{
	int count = 0;

	for (char **word = words; *word; word++) {
		bool ours = !command->passes_on || count < command->operands;

		if (ours && asks_for_help(*word)) {
			printf("usage: pm %s %s\n\n%s.\n", command->name, command->usage,
			       command->summary);
			return EXIT_SUCCESS;
		}
		if (command->reports && strcmp(*word, "--json") == 0)
			json = true;
		else
			words[count++] = *word;
	}
	if (count < command->operands || (count > command->operands && !command->passes_on)) {
		(void)decline("expected: pm %s %s", command->name, command->usage);
		return fail(USAGE_STATUS);
	}
	if (command->run(words) && (fflush(stdout) == 0 || cannot("write", "the report")))
		return component_status;
	return fail(command->passes_on ? START_FAILURE_STATUS : EXIT_FAILURE);
}

int main(int argc, char **argv)
{
	const char *name = argc > 1 ? argv[1] : "";

	umask(022);
	for (const struct command *command = commands; command->name; command++)
		if (strcmp(name, command->name) == 0)
			return run(command, argv + 2);
	if (!asks_for_help(name)) {
		(void)decline("there is no command '%.60s'; see `pm --help`", name);
		return fail(USAGE_STATUS);
	}
	puts("usage: pm COMMAND [--help]\n");
	for (const struct command *command = commands; command->name; command++)
		printf("  %-15s%s\n", command->name, command->summary);
	return EXIT_SUCCESS;
}
