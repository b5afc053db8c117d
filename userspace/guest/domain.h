/* SPDX-License-Identifier: BSD-3-Clause */
#ifndef GUEST_DOMAIN_H
#define GUEST_DOMAIN_H

#include <err.h>
#include <fcntl.h>
#include <stdbool.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define CURRENT_CONTEXT "/proc/self/attr/current"

/* With no policy, a process's context is the bare name of its initial SID. */
static inline bool policy_is_loaded(void)
{
	char context[16] = "";
	int file = open(CURRENT_CONTEXT, O_RDONLY | O_CLOEXEC);

	if (file < 0)
		return false;

	ssize_t length = read(file, context, sizeof(context) - 1);

	close(file);
	return length > 0 && strcmp(context, "kernel") != 0;
}

static inline void enter_domain(const char *context)
{
	int file = open(CURRENT_CONTEXT, O_WRONLY | O_CLOEXEC);

	if (file < 0 || write(file, context, strlen(context)) < 0)
		err(EXIT_FAILURE, "the policy must let this process enter %s", context);
	close(file);
}

#endif
