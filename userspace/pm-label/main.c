// SPDX-License-Identifier: BSD-3-Clause
/* pm-label: how a running app has its new files labelled. It runs in the app's own domain. */
#include <stdio.h>
#include <stdlib.h>

#include "../module/source.h"
#include "../service/channel.h"

#define USAGE_STATUS 2

static bool label(const char *name)
{
	char *path = realpath(name, NULL);
	bool done = path ? channel_ask(INSTALLER_SOCKET, (const char *[]){"label", path, NULL},
				       false, NULL)
			 : cannot("find", name);

	free(path);
	return done;
}

int main(int argc, char **argv)
{
	if (argc < 2 || strcmp(argv[1], "--help") == 0) {
		fputs("usage: pm-label PATH...\n\n"
		      "Give new files of this app, and the folders above them, the labels in its\n"
		      "file_contexts.\n",
		      argc < 2 ? stderr : stdout);
		return argc < 2 ? USAGE_STATUS : EXIT_SUCCESS;
	}
	for (int i = 1; i < argc; i++) {
		if (!label(argv[i])) {
			fprintf(stderr, "pm-label: error: %s\n", problem_text());
			return EXIT_FAILURE;
		}
	}
	return EXIT_SUCCESS;
}
