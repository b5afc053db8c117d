// SPDX-License-Identifier: BSD-3-Clause
#include "channel.h"

#include <signal.h>
#include <stdlib.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/time.h>
#include <sys/un.h>
#include <sys/wait.h>
#include <unistd.h>

#include "../module/memory.h"
#include "../module/source.h"

#define REQUEST_SECONDS 10
#define REPLY_SIZE_MAX 2048

union control {
	struct cmsghdr header;
	char bytes[CMSG_SPACE(STREAMS * sizeof(int))];
};

static int open_socket(const char *path, bool as_server)
{
	struct sockaddr_un address = {.sun_family = AF_UNIX};
	int file = socket(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0);

	strncpy(address.sun_path, path, sizeof(address.sun_path) - 1);
	if (file < 0 || (as_server ? bind : connect)(file, &address, sizeof(address)) == 0)
		return file;
	close(file);
	return -1;
}

static bool split_words(struct request *request, char *text, size_t size)
{
	if (text[size - 1] != '\0')
		return decline("the request does not end in a NUL");
	for (size_t i = 0; i < size; i++)
		request->count += text[i] == '\0';
	request->words = allocate((request->count + 1) * sizeof(char *));
	for (unsigned int i = 0; i < request->count; i++, text += strlen(text) + 1)
		request->words[i] = text;
	return true;
}

static bool receive(struct request *request)
{
	struct timeval patience = {.tv_sec = REQUEST_SECONDS};
	struct ucred peer;
	socklen_t peer_size = sizeof(peer);
	union control control = {0};
	struct iovec text = {allocate_raw(REQUEST_SIZE_MAX), REQUEST_SIZE_MAX};
	struct msghdr message = {.msg_iov = &text,
				 .msg_iovlen = 1,
				 .msg_control = &control,
				 .msg_controllen = sizeof(control)};

	if (getsockopt(request->connection, SOL_SOCKET, SO_PEERCRED, &peer, &peer_size) != 0 ||
	    setsockopt(request->connection, SOL_SOCKET, SO_RCVTIMEO, &patience, sizeof(patience)) !=
		    0)
		return cannot("set up", "the connection");
	request->uid = peer.uid;

	ssize_t size = recvmsg(request->connection, &message, MSG_CMSG_CLOEXEC);

	if (size <= 0 || message.msg_flags & MSG_TRUNC)
		return decline("the request is missing, or over %d bytes", REQUEST_SIZE_MAX);
	request->has_streams = control.header.cmsg_type == SCM_RIGHTS &&
			       control.header.cmsg_len == CMSG_LEN(sizeof(request->streams));
	if (request->has_streams)
		memcpy(request->streams, CMSG_DATA(&control.header), sizeof(request->streams));
	return split_words(request, text.iov_base, (size_t)size);
}

static void answer(const struct service *service, int connection)
{
	struct request request = {.connection = connection};
	bool granted = receive(&request) && service->handle(&request);
	char reply[REPLY_SIZE_MAX];

	reply[0] = (char)request.status;

	char *end = stpncpy(reply + 1, granted ? "" : problem_text(), sizeof(reply) - 1);

	send(connection, reply, (size_t)(end - reply), MSG_NOSIGNAL);
}

static void interrupt_accept(int number)
{
	(void)number;
}

static void on_child_exit(void (*handler)(int))
{
	sigaction(SIGCHLD, &(struct sigaction){.sa_handler = handler, .sa_flags = SA_NOCLDSTOP},
		  NULL);
}

static _Noreturn void accept_for_ever(const struct service *service, int listener)
{
	on_child_exit(interrupt_accept);
	for (unsigned int busy = 0;;) {
		int connection = accept4(listener, NULL, NULL, SOCK_CLOEXEC);

		while (busy && waitpid(-1, NULL, busy < service->requests_max ? WNOHANG : 0) > 0)
			busy--;
		if (connection < 0)
			continue;

		pid_t child = fork();

		if (child == 0) {
			on_child_exit(SIG_DFL);
			close(listener);
			answer(service, connection);
			_exit(EXIT_SUCCESS);
		}
		busy += child > 0;
		close(connection);
	}
}

bool channel_serve(const struct service *service)
{
	if (open_socket(service->socket, false) >= 0)
		return decline("a service already listens on %s", service->socket);
	unlink(service->socket);

	mode_t mask = umask(~service->mode);
	int listener = open_socket(service->socket, true);

	umask(mask);
	if (listener < 0 || listen(listener, SOMAXCONN) != 0)
		return cannot("listen on", service->socket);

	pid_t child = fork();

	if (child == 0) {
		setsid();
		accept_for_ever(service, listener);
	}
	return child > 0 || cannot("start a process for", service->socket);
}

static bool send_request(int connection, const char *const *words, bool with_streams)
{
	static const int streams[STREAMS] = {STDIN_FILENO, STDOUT_FILENO, STDERR_FILENO};
	union control control = {.header = {.cmsg_len = CMSG_LEN(sizeof(streams)),
					    .cmsg_level = SOL_SOCKET,
					    .cmsg_type = SCM_RIGHTS}};
	struct iovec text = {allocate_raw(REQUEST_SIZE_MAX), 0};
	struct msghdr message = {.msg_iov = &text,
				 .msg_iovlen = 1,
				 .msg_control = &control,
				 .msg_controllen = with_streams ? sizeof(control) : 0};

	for (; *words; words++) {
		size_t size = strlen(*words) + 1;

		if (size > REQUEST_SIZE_MAX - text.iov_len)
			return decline("the arguments are over the limit of %d bytes",
				       REQUEST_SIZE_MAX);
		memcpy((char *)text.iov_base + text.iov_len, *words, size);
		text.iov_len += size;
	}
	memcpy(CMSG_DATA(&control.header), streams, sizeof(streams));
	return sendmsg(connection, &message, MSG_NOSIGNAL) >= 0 || cannot("send", "the request");
}

static bool receive_reply(int connection, const char *socket, int *status)
{
	char reply[REPLY_SIZE_MAX];
	ssize_t size = recv(connection, reply, sizeof(reply), 0);

	if (size <= 0)
		return decline("the service on %s gave no answer; see dmesg", socket);
	if (status)
		*status = (unsigned char)reply[0];
	return size == 1 || decline("%.*s", (int)size - 1, reply + 1);
}

bool channel_ask(const char *socket, const char *const *words, bool with_streams, int *status)
{
	int connection = open_socket(socket, false);

	if (connection < 0)
		return cannot("reach the service on", socket);

	bool granted = send_request(connection, words, with_streams) &&
		       receive_reply(connection, socket, status);

	close(connection);
	return granted;
}
