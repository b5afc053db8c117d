// SPDX-License-Identifier: BSD-3-Clause
#include "loader.h"

#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#define ADD "/proc/keel/module"
#define REMOVE "/proc/keel/module_remove"
#define LIST "/proc/keel/modules"
#define BOOT_POLICY "/etc/keel/policy.img"
#define NO_MONITOR ENODEV

/* Returns 0 or an errno. */
static int tell_kernel(const char *path, const void *bytes, size_t size)
{
	int file = open(path, O_WRONLY | O_CLOEXEC);

	if (file < 0)
		return errno == ENOENT ? NO_MONITOR : errno;

	int error = write(file, bytes, size) < 0 ? errno : 0;

	close(file);
	return error;
}

bool loader_add(const struct source *image)
{
	int error = tell_kernel(ADD, image->text, image->size);

	switch (error) {
	case 0:
		return true;
	case NO_MONITOR:
		return decline("this kernel takes no policy modules; boot with --mode el2 or el1");
	case ENOSPC:
		return decline("the monitor has no room for another module; uninstall an app that "
			       "has one");
	case EEXIST:
		return decline(
			"the module's block is taken by a package that differs only in '.' and "
			"'_', or by the base policy; rename the package");
	default:
		return decline("the monitor refused the module: %s; dmesg names the reason",
			       strerror(error));
	}
}

/* The monitor logs the removal of a module that it lacks as a refusal, and most apps have none. */
static bool surely_absent(const char *package)
{
	FILE *list = fopen(LIST, "re");
	size_t length = strlen(package);
	size_t capacity = 0;
	char *line = NULL;
	bool listed = false;

	if (!list)
		return false;
	while (!listed && getline(&line, &capacity, list) > 0)
		listed = !strncmp(line, package, length) && line[length] == '\t';

	bool absent = !listed && feof(list);

	free(line);
	(void)fclose(list);
	return absent;
}

bool loader_remove(const char *package, bool must_exist)
{
	int error = surely_absent(package) ? ENOENT : tell_kernel(REMOVE, package, strlen(package));

	if (error == ENOENT || error == NO_MONITOR)
		return !must_exist || decline("%s has no module; see /proc/keel/modules", package);
	return !error || decline("cannot remove the module of %s: %s", package, strerror(error));
}

bool loader_explain(struct app_module *module)
{
	struct problem original = problem;
	struct base_policy *base = base_open(BOOT_POLICY);

	if (!base || app_module_compile(module, base))
		problem = original;
	return false;
}
