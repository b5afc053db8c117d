// SPDX-License-Identifier: BSD-3-Clause
/*
 * The zygote. It decides nothing: the installer's record has each component's user and context.
 *
 *   start PACKAGE COMPONENT [ARGUMENT...]   with the streams; answers when the component ends
 *   stop PACKAGE                            ends all of the app's processes
 */
#include <poll.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/signalfd.h>
#include <sys/wait.h>
#include <unistd.h>

#include "../package-manager/store.h"
#include "../service/channel.h"
#include "component.h"

#define USAGE_STATUS 2
#define CANNOT_RUN_STATUS 126
#define SIGNAL_STATUS 128
#define COMPONENTS_AT_ONCE 4096

static int wait_for(pid_t child)
{
	int status = 0;

	waitpid(child, &status, 0);
	return WIFEXITED(status) ? WEXITSTATUS(status) : SIGNAL_STATUS + WTERMSIG(status);
}

static _Noreturn void launch(const struct request *request, const struct record *app)
{
	sigset_t none;

	sigemptyset(&none);
	sigprocmask(SIG_SETMASK, &none, NULL);
	for (int stream = 0; stream < STREAMS; stream++)
		dup2(request->streams[stream], stream);
	/* The store's lock is held until the exec, so no update slips in under a start. */
	if (become_component(app, app->components))
		run_component(app, app->components, request->words + 2);
	dprintf(STDERR_FILENO, "zygote: error: %s\n", problem_text());
	_exit(CANNOT_RUN_STATUS);
}

/* A component lasts no longer than the client that asked for it. */
static int supervise(pid_t child, int child_signals, int connection)
{
	struct pollfd events[] = {{child_signals, POLLIN, 0}, {connection, POLLRDHUP, 0}};

	if (poll(events, 2, -1) < 0 || events[1].revents) {
		kill(child, SIGKILL);
		kill(-child, SIGKILL);
	}
	return wait_for(child);
}

static int watch_children(void)
{
	sigset_t signals;

	sigemptyset(&signals);
	sigaddset(&signals, SIGCHLD);
	sigprocmask(SIG_BLOCK, &signals, NULL);
	return signalfd(-1, &signals, SFD_CLOEXEC);
}

static bool start(struct request *request)
{
	const char *package = request->words[1];
	const char *name = full_component_name(package, request->words[2]);
	struct record app;

	if (!request->has_streams)
		return decline(
			"the policy keeps one of the standard streams from apps; use a pipe, a "
			"terminal or a file in /tmp");
	if (!store_lock_to_read() || !record_find(&app, package, name))
		return false;
	if (!app.components)
		return decline("%s has no component %.200s; see `pm show %s`", package, name,
			       package);

	int child_signals = watch_children();
	pid_t child = child_signals < 0 ? -1 : fork();

	if (child < 0)
		return cannot("start", name);
	if (child == 0)
		launch(request, &app);
	store_unlock();
	request->status = supervise(child, child_signals, request->connection);
	return true;
}

/* As the user itself, one call reaches all of its processes, and none can fork out of the way. */
static bool kill_all_of(uid_t uid)
{
	pid_t child = fork();

	if (child == 0)
		_exit(become_user(uid, NULL) && (kill(-1, SIGKILL) == 0 || errno == ESRCH) ? 0 : 1);
	return (child > 0 && wait_for(child) == 0) ||
	       decline("cannot end the processes of uid %u", uid);
}

/* The installer holds the store's lock while it asks. */
static bool stop(const char *package)
{
	struct record app;

	return record_find(&app, package, "") && kill_all_of(app.uid) &&
	       kill_all_of(app.uid + ISOLATED_UID_OFFSET);
}

static bool handle(struct request *request)
{
	if (request->uid != 0)
		return decline("only root may ask the zygote");
	if (request->count >= 3 && strcmp(request->words[0], "start") == 0)
		return start(request);
	if (request->count == 2 && strcmp(request->words[0], "stop") == 0)
		return stop(request->words[1]);
	return decline("the zygote has no such request");
}

int main(int argc, char **argv)
{
	static const struct service zygote = {ZYGOTE_SOCKET, 0600, COMPONENTS_AT_ONCE, handle};

	if (argc > 1) {
		bool help = strcmp(argv[1], "--help") == 0;

		fputs("usage: zygote\n\nStart the service behind `pm start`. The boot does this.\n",
		      help ? stdout : stderr);
		return help ? EXIT_SUCCESS : USAGE_STATUS;
	}
	if (channel_serve(&zygote))
		return EXIT_SUCCESS;
	fprintf(stderr, "zygote: error: %s\n", problem_text());
	return EXIT_FAILURE;
}
