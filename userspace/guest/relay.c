// SPDX-License-Identifier: BSD-3-Clause
/*
 * keel-relay COMMAND-FILE [SHELL...]
 *
 * Runs the command whose NUL-terminated arguments are in the file, and sends its output and status
 * to the host. Then runs the shell, if given, and powers off. It is process 1, so it outlives the
 * OOM killer and reaps orphans.
 */
#define _GNU_SOURCE
#include <err.h>
#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/ioctl.h>
#include <sys/reboot.h>
#include <sys/signalfd.h>
#include <sys/wait.h>
#include <termios.h>
#include <unistd.h>

#include "domain.h"
#include "frame.h"

enum {
	CONSOLE = STDOUT_FILENO
};
enum {
	STATUS_CANNOT_RUN = 126,
	STATUS_NOT_FOUND = 127,
	STATUS_SIGNAL_BASE = 128
};
enum {
	WATCH_STDOUT,
	WATCH_STDERR,
	WATCH_CHILDREN,
	WATCH_COUNT
};

static const enum frame_kind stream_kinds[] = {FRAME_STDOUT, FRAME_STDERR};

static char **read_command(const char *path)
{
	FILE *file = fopen(path, "re");
	char **arguments = NULL;

	if (!file)
		err(EXIT_FAILURE, "%s", path);
	for (size_t count = 0;; count++) {
		char *argument = NULL;
		size_t capacity = 0;

		arguments = reallocarray(arguments, count + 1, sizeof(*arguments));
		if (!arguments)
			err(EXIT_FAILURE, "%s", path);
		if (getdelim(&argument, &capacity, '\0', file) < 0) {
			if (count == 0)
				errx(EXIT_FAILURE, "%s is empty", path);
			free(argument);
			arguments[count] = NULL;
			(void)fclose(file);
			return arguments;
		}
		arguments[count] = argument;
	}
}

static _Noreturn void execute(char **arguments)
{
	sigset_t none;

	sigemptyset(&none);
	sigprocmask(SIG_SETMASK, &none, NULL);
	if (policy_is_loaded())
		enter_domain("u:r:shell:s0");
	execvp(arguments[0], arguments);
	err(errno == ENOENT ? STATUS_NOT_FOUND : STATUS_CANNOT_RUN, "%s", arguments[0]);
}

static pid_t start_command(char **arguments, struct pollfd *watched)
{
	int out[2];
	int error[2];

	if (pipe2(out, O_CLOEXEC) || pipe2(error, O_CLOEXEC))
		err(EXIT_FAILURE, "pipe");

	pid_t child = fork();

	if (child < 0)
		err(EXIT_FAILURE, "fork");
	if (child == 0) {
		setsid();
		dup2(open("/dev/null", O_RDONLY | O_CLOEXEC), STDIN_FILENO);
		dup2(out[1], STDOUT_FILENO);
		dup2(error[1], STDERR_FILENO);
		execute(arguments);
	}
	close(out[1]);
	close(error[1]);
	watched[WATCH_STDOUT] = (struct pollfd){.fd = out[0], .events = POLLIN};
	watched[WATCH_STDERR] = (struct pollfd){.fd = error[0], .events = POLLIN};
	return child;
}

/* Forwards what the pipe holds now and no more: a background process may write for ever. */
static void forward(struct pollfd *stream, enum frame_kind kind)
{
	static unsigned char buffer[4096];
	int left = 0;

	if (stream->fd < 0 || ioctl(stream->fd, FIONREAD, &left))
		return;
	if (left == 0 && (stream->revents & POLLHUP))
		stream->fd = -1;
	while (left > 0) {
		ssize_t size = read(stream->fd, buffer, sizeof(buffer));

		if (size <= 0)
			return;
		frame_send(CONSOLE, kind, buffer, (size_t)size);
		left -= (int)size;
	}
}

/* Reaps every dead child, and tells whether the command was one. */
static bool reap(int signals, pid_t command, unsigned char *status)
{
	struct signalfd_siginfo ignored;
	bool ended = false;
	int raw;

	if (read(signals, &ignored, sizeof(ignored)) < 0)
		return false;
	for (pid_t child; (child = waitpid(-1, &raw, WNOHANG)) > 0;) {
		if (child != command)
			continue;
		*status = WIFEXITED(raw) ? WEXITSTATUS(raw) : STATUS_SIGNAL_BASE + WTERMSIG(raw);
		ended = true;
	}
	return ended;
}

static void relay(char **arguments)
{
	struct pollfd watched[WATCH_COUNT];
	unsigned char status = 0;
	sigset_t children;

	sigemptyset(&children);
	sigaddset(&children, SIGCHLD);
	sigprocmask(SIG_BLOCK, &children, NULL);

	int signals = signalfd(-1, &children, SFD_CLOEXEC | SFD_NONBLOCK);

	if (signals < 0)
		err(EXIT_FAILURE, "signalfd");
	watched[WATCH_CHILDREN] = (struct pollfd){.fd = signals, .events = POLLIN};

	frame_send(CONSOLE, FRAME_STARTED, NULL, 0);
	tcdrain(CONSOLE);

	pid_t command = start_command(arguments, watched);

	for (bool ended = false; !ended;) {
		if (poll(watched, WATCH_COUNT, -1) < 0)
			continue;
		ended = reap(signals, command, &status);
		for (int stream = WATCH_STDOUT; stream <= WATCH_STDERR; stream++)
			forward(&watched[stream], stream_kinds[stream]);
	}
	frame_send(CONSOLE, FRAME_EXITED, &status, sizeof(status));
}

static void run_shell(char **arguments)
{
	pid_t shell = fork();

	if (shell == 0)
		execute(arguments);
	for (pid_t child = 0; child >= 0 && child != shell;)
		child = wait(NULL);
}

int main(int argc, char **argv)
{
	struct termios cooked = {0};

	if (argc < 2 || getpid() != 1)
		errx(EXIT_FAILURE, "usage, as process 1: keel-relay COMMAND-FILE [SHELL...]");

	/* Without output processing, a frame reaches the UART's driver in one piece. */
	tcgetattr(CONSOLE, &cooked);

	struct termios raw = cooked;

	cfmakeraw(&raw);
	tcsetattr(CONSOLE, TCSADRAIN, &raw);

	char **command = read_command(argv[1]);

	relay(command);
	tcsetattr(CONSOLE, TCSADRAIN, &cooked);

	if (argc > 2)
		run_shell(argv + 2);
	reboot(RB_POWER_OFF);
	err(EXIT_FAILURE, "power off");
}
