// SPDX-License-Identifier: BSD-3-Clause
/* keelctl: the guest's view of the monitor. */
#include <errno.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "keelctl.h"

static const struct command *const commands[] = {
	&status_command, &log_command,	   &stats_command, &caps_command,
	&enrol_command,	 &attempt_command, NULL,
};

void fail(const char *remedy, const char *cause, ...)
{
	va_list arguments;

	fflush(stdout);
	fputs("keelctl: error: ", stderr);
	va_start(arguments, cause);
	vfprintf(stderr, cause, arguments);
	va_end(arguments);
	fprintf(stderr, "\nremedy: %s\n", remedy);
	exit(EXIT_TROUBLE);
}

bool split_fields(char *line, char **fields, size_t count)
{
	line[strcspn(line, "\n")] = '\0';
	for (size_t i = 0; i < count; i++) {
		fields[i] = strsep(&line, "\t");
		if (!fields[i])
			return false;
	}
	return true;
}

static bool asks_for_help(const char *word)
{
	return strcmp(word, "--help") == 0 || strcmp(word, "-h") == 0;
}

static enum exit_status list_commands(void)
{
	puts("usage: keelctl COMMAND [--json] [--help]\n");
	for (size_t i = 0; commands[i]; i++)
		printf("  %-10s%s\n", commands[i]->name, commands[i]->summary);
	return EXIT_FINE;
}

static enum exit_status run(const struct command *command, char **words)
{
	struct request request = {.words = words};

	for (; *words; words++) {
		if (asks_for_help(*words)) {
			printf("usage: keelctl %s [--json] %s\n\n%s", command->name,
			       command->operands ? command->operands : "", command->help);
			return EXIT_FINE;
		}
		if (strcmp(*words, "--json") == 0)
			request.json = true;
		else
			request.words[request.count++] = *words;
	}
	if (request.count && !command->operands)
		fail("give it only --json or --help", "%s does not take '%s'", command->name,
		     request.words[0]);
	return command->run(&request);
}

static enum exit_status dispatch(int argc, char **argv)
{
	if (argc < 2)
		fail("see `keelctl --help`", "no command was given");
	if (asks_for_help(argv[1]))
		return list_commands();
	for (size_t i = 0; commands[i]; i++) {
		if (strcmp(argv[1], commands[i]->name) == 0)
			return run(commands[i], argv + 2);
	}
	fail("see `keelctl --help`", "there is no command '%s'", argv[1]);
}

int main(int argc, char **argv)
{
	enum exit_status status = dispatch(argc, argv);

	if (fflush(stdout) != 0 || ferror(stdout))
		fail("check where the output goes", "cannot write the report: %s", strerror(errno));
	return status;
}
