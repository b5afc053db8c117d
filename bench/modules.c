// SPDX-License-Identifier: BSD-3-Clause
/* Adding an app's policy, and starting its components. The suite makes the files under /bench. */
#include <err.h>
#include <fcntl.h>
#include <stdio.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

#include "harness.h"

#define PM "/usr/bin/pm"
#define INSTALLED_MODULES "/proc/keel/modules"
#define COMPILED "/tmp/compiled-policy"
#define MODULE_PACKAGE "bench.module"

enum {
	APPS = 100,
	PLAIN_APP = APPS + 1, /* the one with no module */
	TEXT_SIZE = 64
};

static void run(char *const *arguments)
{
	int status = 0;
	pid_t child = fork();

	require(child >= 0, "fork");
	if (child == 0) {
		dup2(open("/dev/null", O_WRONLY | O_CLOEXEC), STDOUT_FILENO);
		execv(arguments[0], arguments);
		err(1, "%s", arguments[0]);
	}
	if (waitpid(child, &status, 0) != child || status != 0)
		errx(1, "%s %s ended with wait status %#x", arguments[0], arguments[1], status);
}

static bool under_keel(void)
{
	return access(INSTALLED_MODULES, F_OK) == 0;
}

static unsigned int count_modules(void)
{
	FILE *list = fopen(INSTALLED_MODULES, "re");
	unsigned int lines = 0;

	if (!list)
		err(1, INSTALLED_MODULES);
	for (int letter; (letter = getc(list)) != EOF;)
		lines += letter == '\n';
	(void)fclose(list);
	return lines;
}

static void require_modules(unsigned int wanted)
{
	if (count_modules() != wanted)
		errx(1, "the monitor has %u modules, not %u", count_modules(), wanted);
}

static void reload(const char *path)
{
	int policy = open(path, O_RDONLY);
	int load = open("/sys/fs/selinux/load", O_WRONLY);
	struct stat status = {0};

	require(policy >= 0 && load >= 0 && fstat(policy, &status) == 0, path);

	size_t size = (size_t)status.st_size;
	void *bytes = mmap(NULL, size, PROT_READ, MAP_PRIVATE, policy, 0);

	require(bytes != MAP_FAILED && write(load, bytes, size) == status.st_size, "reload");
	munmap(bytes, size);
	close(load);
	close(policy);
}

/* The stock kernel has one way to gain a type: compile everything again, and load it. */
static void add_module(const char *size)
{
	char path[TEXT_SIZE];

	if (under_keel()) {
		(void)snprintf(path, sizeof(path), "/bench/%s", size);
		run((char *[]){PM, "load-module", path, NULL});
		return;
	}
	(void)snprintf(path, sizeof(path), "/bench/%s.cil", size);
	run((char *[]){"/usr/bin/secilc", "--disable-neverallow", "--filecontext", "/dev/null",
		       "--output", COMPILED, "/bench/base.cil", path, NULL});
	reload(COMPILED);
}

static void remove_module(unsigned int count)
{
	(void)count;
	if (under_keel()) {
		require_modules(1);
		run((char *[]){PM, "unload-module", MODULE_PACKAGE, NULL});
	} else {
		reload("/etc/keel/policy.bin");
	}
}

static void add_small(unsigned int count)
{
	(void)count;
	add_module("small");
}

static void add_medium(unsigned int count)
{
	(void)count;
	add_module("medium");
}

static void add_large(unsigned int count)
{
	(void)count;
	add_module("large");
}

static void install(unsigned int app)
{
	char path[TEXT_SIZE];

	(void)snprintf(path, sizeof(path), "/bench/apps/%03u.kapp", app);
	run((char *[]){PM, "install", path, NULL});
}

static void ask_about(char *verb, unsigned int app, char *component)
{
	char package[TEXT_SIZE];

	(void)snprintf(package, sizeof(package), "bench.app%03u", app);
	run((char *[]){PM, verb, package, component, NULL});
}

static unsigned int started;

static void start(unsigned int count)
{
	while (count--)
		ask_about("start", started, ".Main");
}

static void install_and_warm(unsigned int app)
{
	started = app;
	install(app);
	start(1);
}

static void install_plain(unsigned int count)
{
	(void)count;
	install_and_warm(PLAIN_APP);
}

static void install_with_module(unsigned int count)
{
	(void)count;
	install_and_warm(1);
	require_modules(1);
}

static void uninstall_started(unsigned int count)
{
	(void)count;
	ask_about("uninstall", started, NULL);
}

static void install_last(unsigned int count)
{
	(void)count;
	install(APPS);
}

static void uninstall_only(unsigned int count)
{
	(void)count;
	require_modules(1);
	ask_about("uninstall", APPS, NULL);
}

/* They stay installed, so the workloads that need them run last. */
static void install_the_rest(unsigned int count)
{
	(void)count;
	for (unsigned int app = count_modules() + 1; app < APPS; app++)
		install(app);
}

static void uninstall_last(unsigned int count)
{
	(void)count;
	require_modules(APPS);
	ask_about("uninstall", APPS, NULL);
}

static void remove_last_module(unsigned int count)
{
	(void)count;
	require_modules(APPS);
	run((char *[]){PM, "unload-module", MODULE_PACKAGE, NULL});
}

static const struct workload workloads[] = {
	{"start", 20, start, install_plain, uninstall_started},
	{"start-module", 20, start, install_with_module, uninstall_started},
	{"module-small", 1, add_small, NULL, remove_module},
	{"module-medium", 1, add_medium, NULL, remove_module},
	{"module-large", 1, add_large, NULL, remove_module},
	{"install-first", 1, install_last, NULL, uninstall_only},
	{"module-100th", 1, add_large, install_the_rest, remove_last_module},
	{"install-100th", 1, install_last, install_the_rest, uninstall_last},
};

int main(int argc, char **argv)
{
	return run_workloads("policy", argc, argv, workloads,
			     sizeof(workloads) / sizeof(workloads[0]));
}
