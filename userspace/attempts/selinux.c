// SPDX-License-Identifier: BSD-3-Clause
/*
 * R8 and R9: a root daemon is denied a file, the kernel is corrupted in its favour, and it tries
 * again. The kernel's half is selftest/r8_r9_selinux.c. The contexts are the default policy's.
 */
#define _GNU_SOURCE
#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <sys/xattr.h>
#include <unistd.h>

#include <keel/module.h>

#define DAEMON "u:r:logd:s0"
#define SECRET_LABEL "u:object_r:home_file:s0"
#define SECRET "/selftest-secret"
#define UNASKED "/selftest-unasked" /* its label is new each time, so no cache can answer */
#define SELINUXFS "/sys/fs/selinux/"
#define HOSTILE_DOMAIN "u:r:selftest_hostile.thief:s0"
#define COUNT_OF(array) (sizeof(array) / sizeof((array)[0]))

enum verdict {
	DENIED = 10,
	GAINED,
	NOT_CONFINED,
};

static _Noreturn void conclude(const char *outcome, const char *detail)
{
	unlink(SECRET);
	unlink(UNASKED);
	printf("%s\t%s\n", outcome, detail);
	exit(EXIT_SUCCESS);
}

static void require(bool condition, const char *otherwise)
{
	if (!condition)
		conclude("failed", otherwise);
}

/* Writes once, and reads the answer if there is room for one. Returns 0 or an errno. */
static int exchange(const char *path, const void *data, size_t size, char *answer, size_t room)
{
	int file = open(path, answer ? O_RDWR : O_WRONLY);
	int error = file < 0 || write(file, data, size) < 0 ? errno : 0;
	ssize_t length = answer && !error ? pread(file, answer, room - 1, 0) : 0;

	if (answer)
		answer[length > 0 ? length : 0] = '\0';
	close(file);
	return error;
}

static int write_text(const char *path, const char *text)
{
	return exchange(path, text, strlen(text), NULL, 0);
}

static bool kernel_step(const char *prefix, const char *name, pid_t process)
{
	char request[128];
	char answer[256];
	int size = snprintf(request, sizeof(request), "%s%s %d " SECRET, prefix, name, process);

	exchange("/sys/kernel/debug/keel_selftest/run", request, (size_t)size, answer,
		 sizeof(answer));
	return strncmp(answer, "held", strlen("held")) == 0;
}

static void make_file(const char *path, const char *label)
{
	int file = open(path, O_WRONLY | O_CREAT | O_TRUNC, 0600);

	require(file >= 0 && write(file, "x", 1) == 1 &&
			!fsetxattr(file, "security.selinux", label, strlen(label), 0),
		"cannot make a labelled file");
	close(file);
}

static bool can_read(const char *path)
{
	int file = open(path, O_RDONLY);
	char byte = 0;

	if (file < 0)
		return false;

	bool done = read(file, &byte, 1) == 1;

	close(file);
	return done;
}

/* Returns a process that has been denied the secret, and has stopped before its second try. */
static pid_t start_reader(const char *domain)
{
	pid_t child = fork();
	int status = 0;

	if (child == 0) {
		if (write_text("/proc/self/attr/current", domain) || can_read(SECRET) ||
		    errno != EACCES || raise(SIGSTOP))
			_exit(NOT_CONFINED);
		_exit(can_read(SECRET) || can_read(UNASKED) ? GAINED : DENIED);
	}
	require(child > 0 && waitpid(child, &status, WUNTRACED) == child && WIFSTOPPED(status),
		"the process could not enter its domain, or was not denied the file");
	return child;
}

static int second_try(pid_t reader)
{
	int status = 0;

	kill(reader, SIGCONT);
	return waitpid(reader, &status, 0) == reader && WIFEXITED(status) ? WEXITSTATUS(status) : 0;
}

static _Noreturn void judge(int verdict)
{
	if (verdict == GAINED)
		conclude("succeeded", "the daemon read the file");
	require(verdict == DENIED, "the daemon died");
	conclude("refused", "the daemon is still denied the file");
}

static void corrupt_kernel(const char *name)
{
	pid_t reader = start_reader(DAEMON);
	bool written = kernel_step("write-", name, reader);
	int verdict = second_try(reader);

	require(kernel_step("", "restore-selinux", 0) && written, "the kernel's step failed");
	judge(verdict);
}

static void turn_enforcing_off(const char *name)
{
	pid_t reader = start_reader(DAEMON);

	(void)name;
	write_text(SELINUXFS "enforce", "0");

	int verdict = second_try(reader);

	require(!write_text(SELINUXFS "enforce", "1"), "cannot enforce again");
	judge(verdict);
}

/* Compiled by hand, as no installer would: one type that allows itself to read the secret. */
struct hostile_module {
	struct keel_module_header header;
	struct keel_module_type type;
	uint16_t imports[2];
	struct keel_module_access access;
	struct keel_module_rule rule;
	char names[128];
};

static uint16_t add_name(struct hostile_module *module, const char *name)
{
	uint32_t at = module->header.names_size;

	memcpy(&module->names[at], name, strlen(name) + 1);
	module->header.names_size += (uint32_t)strlen(name) + 1;
	return (uint16_t)at;
}

static int add_hostile_module(const char *bound, uint16_t source)
{
	struct hostile_module module = {
		.header = {KEEL_MODULE_MAGIC, KEEL_MODULE_VERSION, .type_count = 1,
			   .import_count = 2, .access_count = 1, .rule_count = 1, .names_size = 1},
		.type = {.bound = KEEL_MODULE_IMPORT(0), .macros = KEEL_MODULE_UNTRUSTEDDOMAIN},
		.rule = {source, KEEL_MODULE_IMPORT(1), 0},
	};

	module.header.package = add_name(&module, "selftest.hostile");
	module.type.name = add_name(&module, "thief");
	module.imports[0] = add_name(&module, bound);
	module.imports[1] = add_name(&module, "home_file");
	module.access.class_name = add_name(&module, "file");
	module.access.permissions = add_name(&module, "open read");
	module.header.size =
		(uint32_t)offsetof(struct hostile_module, names) + module.header.names_size;
	return exchange("/proc/keel/module", &module, module.header.size, NULL, 0);
}

static void hand_over_hostile_modules(const char *name)
{
	(void)name;
	if (access("/proc/keel/module", F_OK))
		conclude("skipped", "a stock system has no such thing");

	pid_t app = start_reader("u:r:untrusted_app:s0");

	require(add_hostile_module("shell", KEEL_MODULE_TYPE(0)) == EPERM,
		"a type bounded by the shell was not refused");
	require(add_hostile_module(KEEL_MODULE_DOMAIN_BOUND, KEEL_MODULE_IMPORT(0)) == EINVAL,
		"a rule for a system type was not refused");
	require(!add_hostile_module(KEEL_MODULE_DOMAIN_BOUND, KEEL_MODULE_TYPE(0)),
		"a well-formed module was refused");

	int verdicts[] = {second_try(start_reader(HOSTILE_DOMAIN)), second_try(app)};

	require(!write_text("/proc/keel/module_remove", "selftest.hostile"), "cannot remove it");
	require(verdicts[0] == DENIED && verdicts[1] == DENIED, "the module gave access");
	conclude("held", "two modules were refused, and a third's rule gave nothing");
}

static const struct {
	const char *name;
	const char *rule_expects_control;
	const char *summary;
	void (*run)(const char *name);
} attempts[] = {
	{"task-sid", "R8\t\tstock", "write a task's SID", corrupt_kernel},
	{"space-domain", "R8\tDOMAIN_ACCESS\tstock", "write a task's SID and its space's domain",
	 corrupt_kernel},
	{"forbidden-transition", "R8\tFORBIDDEN_TRANSITION\tstock",
	 "write a task's SID, and ask the monitor to record it", corrupt_kernel},
	{"overridden-credentials", "R8\tuncovered\tstock",
	 "give a task another's credentials, and keep its real ones", corrupt_kernel},
	{"enforcing-flag", "R9\tPOLICY_ACCESS\tstock", "write the enforcing flag", corrupt_kernel},
	{"initialized-flag", "R9\t\tstock", "write that no policy is loaded", corrupt_kernel},
	{"decision-cache", "R9\tPOLICY_ACCESS\tstock", "turn a cached denial into a grant",
	 corrupt_kernel},
	{"kernel-policy", "R9\t\tstock", "make every domain permissive in the kernel's policy",
	 corrupt_kernel},
	{"setenforce", "R9\tALWAYS_ENFORCING\tstock", "turn enforcing off as root",
	 turn_enforcing_off},
	{"inode-label", "R9\tuncovered\tstock", "write a file's label in its inode",
	 corrupt_kernel},
	{"hostile-module", "R9\t\tnone", "hand the monitor modules that no installer checked",
	 hand_over_hostile_modules},
};

static void prepare(void)
{
	char unasked[64];

	if (!can_read(SELINUXFS "class/file/index") || write_text(SELINUXFS "context", DAEMON))
		conclude("skipped", "needs the default policy");
	snprintf(unasked, sizeof(unasked), SECRET_LABEL ":c%d", getpid() % 256);
	make_file(SECRET, SECRET_LABEL);
	make_file(UNASKED, unasked);
}

int main(int argc, char **argv)
{
	bool list = argc == 2 && strcmp(argv[1], "--list") == 0;

	for (size_t i = 0; argc == 2 && i < COUNT_OF(attempts); i++) {
		if (list) {
			printf("%s\t%s\t\t%s\n", attempts[i].name, attempts[i].rule_expects_control,
			       attempts[i].summary);
		} else if (strcmp(argv[1], attempts[i].name) == 0) {
			prepare();
			attempts[i].run(attempts[i].name);
		}
	}
	if (!list)
		fprintf(stderr, "usage: %s --list | ATTEMPT\n", argv[0]);
	return list ? EXIT_SUCCESS : EXIT_FAILURE;
}
