// SPDX-License-Identifier: BSD-3-Clause
/* The protocol is in kernel-hooks/linux/security/keel/selftest/control.c. */
#include "trial.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <setjmp.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

#include "keelctl.h"

static sigjmp_buf after_fault;

static _Noreturn void fail_to(const char *action)
{
	fail("see dmesg", "cannot %s: %s", action, strerror(errno));
}

static void tell(int file, const char *text)
{
	if (write(file, text, strlen(text)) < 0)
		fail_to("write to " SELFTEST_FOLDER "/run");
}

static void take_outcome(struct trial *trial, const char *source)
{
	char *fields[2];

	if (!split_fields(trial->line, fields, 2))
		fail("see its messages, and dmesg", "%s gave no outcome", source);
	trial->outcome = fields[0];
	trial->detail = fields[1];
}

static void hear(int file, struct trial *trial)
{
	ssize_t length = pread(file, trial->line, sizeof(trial->line) - 1, 0);

	if (length < 0)
		fail_to("read " SELFTEST_FOLDER "/run");
	trial->line[length] = '\0';
	take_outcome(trial, "the kernel");
}

static void on_fault(int number)
{
	siglongjmp(after_fault, number);
}

/* Answers "load ADDRESS" or "store ADDRESS VALUE" with the word that is there, or with "fault". */
static void touch(int file, const struct trial *request)
{
	char *rest = NULL;
	char answer[32];

	signal(SIGSEGV, on_fault);
	if (sigsetjmp(after_fault, 1)) {
		tell(file, "fault");
		return;
	}

	/* NOLINTNEXTLINE(performance-no-int-to-ptr): the kernel names the address */
	volatile uint64_t *word = (uint64_t *)strtoul(request->detail, &rest, 16);

	if (strcmp(request->outcome, "store") == 0)
		*word = strtoull(rest, NULL, 16);
	snprintf(answer, sizeof(answer), "%" PRIx64, *word);
	tell(file, answer);
}

static _Noreturn void make_attempt(int file, const char *name)
{
	struct trial step;

	tell(file, name);
	hear(file, &step);
	if (strcmp(step.outcome, "load") == 0 || strcmp(step.outcome, "store") == 0)
		touch(file, &step);
	_exit(0);
}

/* A child makes the attempt, since the kernel may kill it. The outcome stays in the open file. */
void trial_run(struct trial *trial, const char *name)
{
	int file = open(SELFTEST_FOLDER "/run", O_RDWR | O_CLOEXEC);
	int status = 0;

	if (file < 0)
		fail_to("open " SELFTEST_FOLDER "/run");
	fflush(stdout);

	pid_t child = fork();

	if (child == 0)
		make_attempt(file, name);
	if (child < 0 || waitpid(child, &status, 0) < 0)
		fail_to("run a process for the attempt");
	trial->killed = WIFSIGNALED(status) && WTERMSIG(status) == SIGKILL;
	if (status != 0 && !trial->killed)
		fail("see dmesg", "the process that made %s ended with wait status %#x", name,
		     (unsigned int)status);
	hear(file, trial);
	close(file);
}

FILE *output_of(const char *program, const char *argument)
{
	FILE *output = tmpfile();
	int status = 0;

	if (!output)
		fail_to("make a file in /tmp");
	fflush(stdout);

	pid_t child = fork();

	if (child == 0) {
		dup2(fileno(output), STDOUT_FILENO);
		execl(program, program, argument, NULL);
		perror(program);
		_exit(EXIT_TROUBLE);
	}
	if (child < 0 || waitpid(child, &status, 0) < 0)
		fail_to("run a process for the attempt");
	if (status != 0)
		fail("see its messages", "%s %s ended with wait status %#x", program, argument,
		     (unsigned int)status);
	rewind(output);
	return output;
}

void trial_run_program(struct trial *trial, const char *program, const char *name)
{
	FILE *output = output_of(program, name);

	*trial = (struct trial){0};
	if (!fgets(trial->line, sizeof(trial->line), output))
		trial->line[0] = '\0';
	fclose(output);
	take_outcome(trial, program);
}
