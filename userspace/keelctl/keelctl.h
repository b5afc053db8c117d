/* SPDX-License-Identifier: BSD-3-Clause */
/* What keelctl's subcommands share. A new one is a file, a line here and a line in main.c. */
#ifndef KEELCTL_H
#define KEELCTL_H

#include <stdbool.h>
#include <stddef.h>

enum exit_status {
	EXIT_FINE = 0,
	EXIT_UNPROTECTED = 1, /* there is no monitor, or an attempt succeeded */
	EXIT_TROUBLE = 2,
};

/* The command line after the subcommand's name, less --json and --help. */
struct request {
	bool json;
	int count;
	char **words;
};

struct command {
	const char *name;
	const char *operands; /* NULL if it takes none */
	const char *summary;
	const char *help;
	enum exit_status (*run)(const struct request *request);
};

extern const struct command attempt_command;
extern const struct command caps_command;
extern const struct command enrol_command;
extern const struct command log_command;
extern const struct command stats_command;
extern const struct command status_command;

/* Prints the cause and the remedy, and exits with EXIT_TROUBLE. */
__attribute__((format(printf, 2, 3))) _Noreturn void fail(const char *remedy, const char *cause,
							  ...);

/* Cuts a line at its tabs, in place. False unless it has at least `count` fields. */
bool split_fields(char *line, char **fields, size_t count);

#endif
