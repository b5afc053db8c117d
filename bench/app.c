// SPDX-License-Identifier: BSD-3-Clause
/*
 * From exec until a program has answered a first request and waits for the next: with its files
 * in the page cache, without them, and by way of the zygote. The user's own runs until it ends.
 */
#define _GNU_SOURCE
#include <err.h>
#include <errno.h>
#include <fcntl.h>
#include <sched.h>
#include <spawn.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

#include "cold.h"
#include "harness.h"

#define PM "/usr/bin/pm"
#define PACKAGE "bench.launch"
#define OWN_COMMAND "/bench/command"
#define ANSWER "ready\n"

enum {
	MAX_WORDS = 8, /* with the NULL after them */
	PM_WORDS = 3,
	OWN_ROUNDS = 4,
	WARM_ROUNDS_FOR_A_COLD = 4
};

struct app {
	const char *name;
	const char *request;
	unsigned int rounds; /* enough to span a few timer ticks */
	char *command[MAX_WORDS];
};

static const struct app apps[] = {
	{"tiny", ANSWER, 32, {"/bench/echo"}},
	{"bash", "echo ready\n", 8, {"/bin/bash"}},
	{"sqlite", "select 'ready';\n", 8, {"/usr/bin/sqlite3"}},
	{"python", "{\"say\": \"ready\"}\n", 1, {"/bench/imports.py"}},
	/* It fetches its answer, and then waits for more to upload. */
	{"curl",
	 "\n",
	 2,
	 {"/usr/bin/curl", "-sSN", "file:///bench/ready", "--next", "-sST-", "file:///dev/null"}},
};

static const struct app *app;
static char *const *command;
static posix_spawn_file_actions_t streams;
static int requests[2];
static int answers[2];
static pid_t launched;
static long long read_back_before;

static void spawn(char *const *words, const posix_spawn_file_actions_t *actions)
{
	errno = posix_spawnp(&launched, words[0], actions, NULL, words, environ);
	if (errno)
		err(1, "cannot run %s", words[0]);
}

static void await_exit(void)
{
	int status = 0;

	require(waitpid(launched, &status, 0) == launched, "waitpid");
	if (WIFSIGNALED(status))
		errx(1, "%s was killed by signal %d", command[0], WTERMSIG(status));
	if (status != 0)
		errx(1, "%s ended with status %d", command[0], WEXITSTATUS(status));
}

static void redirect(int file, int stream)
{
	require(posix_spawn_file_actions_adddup2(&streams, file, stream) == 0, "adddup2");
}

static void send_request(void)
{
	require(pipe2(requests, O_CLOEXEC) == 0 && pipe2(answers, O_CLOEXEC) == 0, "pipe");
	require(write(requests[1], app->request, strlen(app->request)) > 0, "write");
	require(posix_spawn_file_actions_init(&streams) == 0, "posix_spawn_file_actions_init");
	redirect(requests[0], STDIN_FILENO);
	redirect(answers[1], STDOUT_FILENO);
}

static void await_answer(void)
{
	char answer[sizeof(ANSWER)] = "";

	close(answers[1]);
	for (size_t length = 0; length < strlen(ANSWER); length = strlen(answer)) {
		if (read(answers[0], answer + length, strlen(ANSWER) - length) <= 0)
			break;
	}
	if (strcmp(answer, ANSWER) != 0)
		errx(1, "%s did not answer that it was ready", app->name);
}

static void dismiss(void)
{
	close(requests[0]);
	close(requests[1]);
	await_exit();
	close(answers[0]);
	posix_spawn_file_actions_destroy(&streams);
}

static void launch(unsigned int count)
{
	(void)count;
	spawn(command, &streams);
	if (app)
		await_answer();
	else
		await_exit();
}

static void launch_once(void)
{
	if (app)
		send_request();
	launch(1);
	if (app)
		dismiss();
}

static char **read_own_command(void)
{
	FILE *file = fopen(OWN_COMMAND, "re");
	char **words = NULL;

	if (!file)
		err(1, OWN_COMMAND);
	for (size_t count = 0;; count++) {
		char *word = NULL;
		size_t capacity = 0;

		words = reallocarray(words, count + 1, sizeof(*words));
		if (!words)
			err(1, OWN_COMMAND);
		if (getdelim(&word, &capacity, '\0', file) < 0) {
			free(word);
			(void)fclose(file);
			words[count] = NULL;
			return words;
		}
		words[count] = word;
	}
}

/* It runs once with its errors shown. After that, relaying them would count as its work. */
static void choose_own_command(void)
{
	int nothing = open("/dev/null", O_RDWR | O_CLOEXEC);

	require(nothing >= 0 && posix_spawn_file_actions_init(&streams) == 0, "/dev/null");
	command = read_own_command();
	redirect(nothing, STDIN_FILENO);
	redirect(nothing, STDOUT_FILENO);
	launch_once();
	redirect(nothing, STDERR_FILENO);
	use_rounds(OWN_ROUNDS);
}

/* A workload's name begins with its app's. */
static void choose_command(void)
{
	const char *name = running_workload();

	/* A batch process takes no CPU when it wakes, so the app runs on until it has to wait. */
	require(sched_setscheduler(0, SCHED_BATCH, &(struct sched_param){0}) == 0, "SCHED_BATCH");
	for (size_t i = 0; i < sizeof(apps) / sizeof(apps[0]); i++) {
		if (strncmp(name, apps[i].name, strlen(apps[i].name)) == 0) {
			app = &apps[i];
			command = app->command;
			use_rounds(app->rounds);
			return;
		}
	}
	choose_own_command();
}

static void prepare_warm(unsigned int count)
{
	(void)count;
	if (!command)
		choose_command();
	if (app)
		send_request();
	settle();
}

static void finish_warm(unsigned int count)
{
	(void)count;
	if (app)
		dismiss();
}

static void prepare_cold(unsigned int count)
{
	if (!command) {
		choose_command();
		find_used_files(launch_once);
		use_rounds(app ? (app->rounds - 1) / WARM_ROUNDS_FOR_A_COLD + 1 : 1);
	}
	evict_used_files();
	read_back_before = pages_read_back();
	prepare_warm(count);
}

static void finish_cold(unsigned int count)
{
	bool was_cold = pages_read_back() > read_back_before;

	finish_warm(count);
	if (!was_cold)
		skip_workload("running processes keep all that it reads in the page cache");
}

static void ask_pm(char *verb, char *object)
{
	posix_spawn_file_actions_t quiet;

	require(posix_spawn_file_actions_init(&quiet) == 0 &&
			posix_spawn_file_actions_addopen(&quiet, STDOUT_FILENO, "/dev/null",
							 O_WRONLY, 0) == 0,
		"posix_spawn_file_actions");
	spawn((char *[]){PM, verb, object, NULL}, &quiet);
	await_success(launched);
	posix_spawn_file_actions_destroy(&quiet);
}

static void uninstall(void)
{
	ask_pm("uninstall", PACKAGE);
}

static void prepare_zygote(unsigned int count)
{
	static char *words[PM_WORDS + MAX_WORDS] = {PM, "start", PACKAGE};

	if (!command) {
		char path[64];

		choose_command();
		(void)snprintf(path, sizeof(path), "/bench/%s.kapp", app->name);
		ask_pm("install", path);
		require(atexit(uninstall) == 0, "atexit");
		memcpy(words + PM_WORDS, app->command, sizeof(app->command));
		words[PM_WORDS] = ".Main"; /* in place of the program's name */
		command = words;
	}
	prepare_warm(count);
}

#define WARM(name)                                                 \
	{                                                          \
		name "-warm", 1, launch, prepare_warm, finish_warm \
	}
#define COLD(name)                                                 \
	{                                                          \
		name "-cold", 1, launch, prepare_cold, finish_cold \
	}
#define EVERY_WAY(name)                                                \
	WARM(name), COLD(name),                                        \
	{                                                              \
		name "-zygote", 1, launch, prepare_zygote, finish_warm \
	}

static const struct workload workloads[] = {
	EVERY_WAY("tiny"), EVERY_WAY("bash"), EVERY_WAY("sqlite"), EVERY_WAY("python"),
	EVERY_WAY("curl"), WARM("own"),	      COLD("own"),
};

int main(int argc, char **argv)
{
	return run_workloads("app", argc, argv, workloads, sizeof(workloads) / sizeof(*workloads));
}
