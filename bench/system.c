// SPDX-License-Identifier: BSD-3-Clause
/* Whole workloads. Each is the script of its name in bench/system, and checks its own result. */
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include "harness.h"

static void run_script(unsigned int count)
{
	char path[64];

	(void)snprintf(path, sizeof(path), "/bench/scripts/%s", running_workload());
	while (count--) {
		pid_t child = fork();

		if (child == 0) {
			execl(path, path, NULL);
			_exit(127);
		}
		await_success(child);
	}
}

static const struct workload workloads[] = {
	{"cpu", 1, run_script, NULL, NULL},   {"memory", 1, run_script, NULL, NULL},
	{"files", 1, run_script, NULL, NULL}, {"sqlite", 1, run_script, NULL, NULL},
	{"shell", 1, run_script, NULL, NULL},
};

int main(int argc, char **argv)
{
	require(setenv("PYTHONHASHSEED", "0", 1) == 0,
		"setenv"); /* or its heap differs each time */
	return run_workloads("system", argc, argv, workloads,
			     sizeof(workloads) / sizeof(*workloads));
}
