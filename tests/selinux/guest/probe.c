// SPDX-License-Identifier: BSD-3-Clause
/* For the guest: tries one thing of each kind that SELinux hooks, as the domain that it is given.
 */
#define _GNU_SOURCE
#include <errno.h>
#include <fcntl.h>
#include <netinet/in.h>
#include <pthread.h>
#include <signal.h>
#include <stdint.h>
#include <stdio.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include <linux/android/binder.h>

static void report(const char *what, long result)
{
	printf("%s: %s\n", what, result < 0 ? strerrorname_np(errno) : "done");
}

static long set_context(const char *context)
{
	return write(open("/proc/thread-self/attr/current", O_WRONLY), context, strlen(context));
}

static int open_binder(const char *path)
{
	int binder = open(path, O_RDWR);

	if (mmap(NULL, 1 << 16, PROT_READ, MAP_PRIVATE, binder, 0) == MAP_FAILED)
		report("binder open", -1);
	return binder;
}

/* The driver reports a refused transaction in its reply, and gives no errno. */
static void call_manager(int binder)
{
	struct __attribute__((packed)) {
		uint32_t command;
		struct binder_transaction_data data;
	} request = {BC_TRANSACTION, {.flags = TF_ONE_WAY}};
	uint32_t reply[64] = {0};
	struct binder_write_read exchange = {
		.write_size = sizeof(request),
		.write_buffer = (uintptr_t)&request,
		.read_size = sizeof(reply),
		.read_buffer = (uintptr_t)reply,
	};

	ioctl(binder, BINDER_WRITE_READ, &exchange);
	printf("binder call: %s\n", reply[1] == BR_TRANSACTION_COMPLETE ? "done" : "failed");
}

static void *idle(void *unused)
{
	pause();
	return unused;
}

static void try_all(const char *binder_path)
{
	struct sockaddr_in loopback = {AF_INET, htons(80), {htonl(INADDR_LOOPBACK)}, {0}};
	int tcp = socket(AF_INET, SOCK_STREAM, 0);
	int pair[2];

	report("tcp socket", tcp);
	if (tcp >= 0)
		report("bind", bind(tcp, (struct sockaddr *)&loopback, sizeof(loopback)));
	report("socket pair", socketpair(AF_UNIX, SOCK_STREAM, 0, pair));
	report("listed ioctl", ioctl(pair[0], TIOCOUTQ, &(int){0}));
	report("unlisted ioctl", ioctl(pair[0], SIOCGIFHWADDR, &(char[64]){"lo"}));
	report("signal", kill(1, 0));
	report("read", open("/proc/kallsyms", O_RDONLY));
	report("create", open("/probe-made", O_WRONLY | O_CREAT | O_TRUNC, 0600));
	report("execmem",
	       (long)mmap(NULL, 1, PROT_WRITE | PROT_EXEC, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0));

	int binder = open_binder(binder_path);

	call_manager(binder);
	report("binder manager", ioctl(binder, BINDER_SET_CONTEXT_MGR, 0));
}

/* probe CONTEXT BINDER-DEVICE tries everything. probe CONTEXT tries setcon with two threads. */
int main(int argc, char **argv)
{
	pthread_t thread;

	if (argc == 2 && !pthread_create(&thread, NULL, idle, NULL))
		report("setcon", set_context(argv[1]));
	if (argc != 3)
		return argc != 2;

	int manager = open_binder(argv[2]);

	report("first manager", ioctl(manager, BINDER_SET_CONTEXT_MGR, 0));
	if (fflush(stdout) || fork() > 0)
		return wait(NULL) < 0;
	report("setcon", set_context(argv[1]));
	try_all(argv[2]);
	return 0;
}
