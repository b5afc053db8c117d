// SPDX-License-Identifier: BSD-3-Clause
/* Reads commands. It checks no role: the call through the table asks for a credential. */
#include "store.h"

#include <setjmp.h>
#include <stdio.h>
#include <string.h>
#include <trellis.h>

static jmp_buf next_command;

void trellis_exit_wrapper(int level)
{
	(void)level;
	printf("refused: %s\n", trellis_refusal());
	longjmp(next_command, 1);
}

static void haggle(const char *arguments)
{
	char *offer = lowest_price(arguments);

	if (offer)
		puts(offer);
	trellis_free(offer);
}

static void logout(const char *arguments)
{
	(void)arguments;
	trellis_logout();
}

static const struct command {
	const char *name;
	const char *help;
	void (*run)(const char *arguments);
} commands[] = {
	{"list", "", list},
	{"sell", "ITEM COUNT", sell},
	{"logout", "", logout},
	{"price", "ITEM CENTS (manager)", set_price},
	{"margins", "(manager)", show_margins},
	{"haggle", "ITEM (manager)", haggle},
	{"audit", "(auditor)", audit},
	{"finding", "TEXT (auditor)", add_finding},
	{0},
};

static void obey(char *line)
{
	char *arguments = line + strcspn(line, " ");

	if (*arguments)
		*arguments++ = '\0';
	for (const struct command *command = commands; command->name; command++) {
		if (strcmp(command->name, line) == 0) {
			command->run(arguments);
			return;
		}
	}
	for (const struct command *command = commands; command->name; command++)
		printf("%-8s %s\n", command->name, command->help);
}

int main(void)
{
	static char line[256];

	setjmp(next_command);
	while (fgets(line, sizeof(line), stdin)) {
		line[strcspn(line, "\r\n")] = '\0';
		obey(line);
	}
	return 0;
}
