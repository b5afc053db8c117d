// SPDX-License-Identifier: BSD-3-Clause
/* A component that does what it is told: a command on each line of its input, and a line back. */
#define _GNU_SOURCE
#include <errno.h>
#include <fcntl.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/file.h>
#include <sys/mman.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

#include "../../userspace/examples/services/protocol.h"

#define NAMES_MAX 32
#define WORDS_MAX 6
#define PATIENCE_MS 60000

enum code {
	TAKE_HANDLE = 1,
	TAKE_DESCRIPTOR,
	TELL_RIGHTS,
};

static struct keel_binder *binder;
static struct {
	char name[128];
	uint32_t handle;
} names[NAMES_MAX];
static int handed = -1;
static char answer[512];

static uint32_t *handle_of(const char *name)
{
	size_t i = 0;

	while (i < NAMES_MAX - 1 && *names[i].name && strcmp(names[i].name, name) != 0)
		i++;
	snprintf(names[i].name, sizeof(names[i].name), "%s", name);
	return &names[i].handle;
}

static uint32_t number(const char *word)
{
	return (uint32_t)strtoul(word, NULL, 0);
}

static int handle(struct keel_incoming *call)
{
	char text[16];

	if (call->code == TAKE_HANDLE) {
		uint32_t *slot = handle_of(keel_get_string(&call->message));

		*slot = keel_get_handle(&call->message);
	} else if (call->code == TAKE_DESCRIPTOR) {
		handed = keel_get_descriptor(&call->message);
	} else {
		snprintf(text, sizeof(text), "%u", keel_caller_rights(call));
		return reply_with_text(call, text);
	}
	return call->message.error;
}

static void *serve(void *unused)
{
	keel_serve(binder);
	return unused;
}

static int send_to(uint32_t target, uint32_t code, struct keel_parcel *parcel)
{
	int error = keel_call(binder, target, code, parcel, NULL);

	keel_parcel_free(parcel);
	return error;
}

static int rights(char **words)
{
	uint32_t held = 0;
	int error = keel_rights_held(binder, *handle_of(words[0]), NULL, &held);

	snprintf(answer, sizeof(answer), "%u", held);
	return error;
}

static int find(char **words)
{
	return keel_find(binder, words[0], words[1] ? PATIENCE_MS : 0, handle_of(words[0]))
		       ?: rights(words);
}

static int publish(char **words)
{
	static struct keel_object objects[NAMES_MAX];
	static size_t used;
	struct keel_object *object = &objects[used++ % NAMES_MAX];

	object->handle = handle;
	return keel_publish(binder, words[0], object);
}

/* NAME SERVICE: publishes a handle that it was given as if that were its own object. */
static int pass_off(char **words)
{
	struct keel_parcel parcel = {0};

	keel_put_string(&parcel, words[0]);
	keel_put_handle(&parcel, *handle_of(words[1]), NULL);
	keel_put_u32(&parcel, 1);
	return send_to(KEEL_MANAGER, KEEL_PUBLISH, &parcel);
}

/* CODE NUMBER: any call to the context manager. */
static int tell_manager(char **words)
{
	struct keel_parcel parcel = {0};

	keel_put_u32(&parcel, number(words[1]));
	return send_to(KEEL_MANAGER, number(words[0]), &parcel);
}

/* SERVICE CODE [TEXT] */
static int call(char **words)
{
	struct keel_parcel parcel = {0};

	if (words[2])
		keel_put_string(&parcel, words[2]);
	ask_for_text(binder, *handle_of(words[0]), number(words[1]), &parcel, answer,
		     sizeof(answer));
	keel_parcel_free(&parcel);
	return 0;
}

/* SERVICE RECEIVER RIGHTS [URI] */
static int lend(char **words)
{
	struct keel_terms terms = {.rights = number(words[2]), .uri = words[3]};
	struct keel_parcel parcel = {0};

	keel_put_string(&parcel, words[0]);
	keel_put_handle(&parcel, *handle_of(words[0]), &terms);
	return send_to(*handle_of(words[1]), TAKE_HANDLE, &parcel);
}

static int check(char **words)
{
	return keel_check_permission(binder, words[0], words[1] ? number(words[1]) : getuid());
}

/* SERVICE COUNT: that many short-lived processes ask for it. */
static int churn(char **words)
{
	int status = 0;

	for (uint32_t i = 0; i < number(words[1]) && !status; i++) {
		uint32_t found = 0;

		if (fork() == 0)
			_exit(-(keel_open(NULL, &binder)
					?: keel_find(binder, words[0], 0, &found)));
		wait(&status);
	}
	return -WEXITSTATUS(status);
}

/* RECEIVER RIGHTS MODE: makes a file, opens it with MODE, and hands it over with RIGHTS. */
static int hand(char **words)
{
	int file = open("handed", O_WRONLY | O_CREAT | O_TRUNC, 0600);

	if (file < 0 || write(file, "some text", 9) != 9 || fchmod(file, 0666) != 0)
		return -errno;
	close(file);
	file = open("handed", (int)number(words[2]));

	int limited = keel_limit_descriptor(file, number(words[1]));
	struct keel_parcel parcel = {0};

	close(file);
	if (limited < 0)
		return limited;
	keel_put_descriptor(&parcel, limited);

	int error = send_to(*handle_of(words[0]), TAKE_DESCRIPTOR, &parcel);

	close(limited);
	return error;
}

static void note(const char *what, bool worked)
{
	size_t length = strlen(answer);

	if (worked)
		snprintf(answer + length, sizeof(answer) - length, "%s%s", length ? " " : "", what);
}

static bool maps(int protection)
{
	return mmap(NULL, 1, protection, MAP_SHARED, handed, 0) != MAP_FAILED;
}

/* Tells what works on the descriptor that it was handed. */
static int use(char **words)
{
	char path[32], byte = 'x';

	(void)words;
	snprintf(path, sizeof(path), "/proc/self/fd/%d", handed);
	fcntl(handed, F_SETFL, O_RDWR);
	note("read", pread(handed, &byte, 1, 0) == 1);
	note("write", pwrite(handed, &byte, 1, 0) == 1);
	note("map", maps(PROT_READ));
	note("map-write", maps(PROT_WRITE));
	note("truncate", ftruncate(handed, 4) == 0);
	note("chmod", fchmod(handed, 0666) == 0);
	note("lock", flock(handed, LOCK_SH | LOCK_NB) == 0);
	note("reopen", open(path, O_RDWR) >= 0);
	return 0;
}

static int open_file(char **words)
{
	int file = open(words[0], (int)number(words[1] ?: "0") | O_CLOEXEC, 0600);

	return file < 0 ? -errno : close(file);
}

/* Tells what it has, and what it can make. */
static int inventory(char **words)
{
	uint32_t held = 0;

	(void)words;
	for (int i = 0; i < 64; i++) {
		bool is_own = i <= STDERR_FILENO || i == keel_descriptor(binder);

		note("descriptor", !is_own && fcntl(i, F_GETFD) >= 0);
		note("handle", i && keel_rights_held(binder, (uint32_t)i, NULL, &held) != -EBADF);
	}
	note("tcp", close(socket(AF_INET, SOCK_STREAM, 0)) == 0);
	note("unix", close(socket(AF_UNIX, SOCK_STREAM, 0)) == 0);
	note("exec", access("/bin/busybox", X_OK) == 0);
	return 0;
}

static const struct command {
	const char *name;
	int (*run)(char **words);
} commands[] = {
	{"find", find},
	{"rights", rights},
	{"publish", publish},
	{"pass-off", pass_off},
	{"call", call},
	{"lend", lend},
	{"check", check},
	{"churn", churn},
	{"hand", hand},
	{"use", use},
	{"open", open_file},
	{"inventory", inventory},
	{"tell-manager", tell_manager},
	{NULL, NULL},
};

int main(int argc, char **argv)
{
	struct keel_options options = {.store_size = argc > 1 ? KEEL_STORE_UNIT : 0};
	pthread_t server;
	char line[1024];

	(void)argv;
	require(keel_open(&options, &binder), "open Binder");
	pthread_create(&server, NULL, serve, NULL);
	while (fgets(line, sizeof(line), stdin)) {
		const struct command *command = commands;
		char *words[WORDS_MAX + 1] = {0}, *rest = NULL;

		for (size_t i = 0; i < WORDS_MAX; i++)
			words[i] = strtok_r(i ? NULL : line, " \n", &rest);
		while (command->name && words[0] && strcmp(command->name, words[0]) != 0)
			command++;
		*answer = '\0';

		int error = command->run ? command->run(words + 1) : -ENOSYS;

		puts(error ? strerrorname_np(-error) : *answer ? answer : "ok");
		fflush(stdout);
	}
	return 0;
}
