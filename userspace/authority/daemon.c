// SPDX-License-Identifier: BSD-3-Clause
/* The authority's socket. Requests take turns, so that no two guesses share a count. */
#define _GNU_SOURCE
#include "daemon.h"

#include <err.h>
#include <stdlib.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/time.h>
#include <sys/un.h>
#include <sys/wait.h>
#include <syslog.h>
#include <unistd.h>

#include "request.h"

#define REQUEST_SECONDS 5

enum keel_verdict failed(const char *what)
{
	syslog(LOG_AUTHPRIV | LOG_ERR, "cannot %s: %m", what);
	return KEEL_AUTHORITY_FAILED;
}

static enum keel_verdict serve(int client, struct keel_authority_request *request)
{
	struct timeval patience = {.tv_sec = REQUEST_SECONDS};
	struct ucred peer;
	socklen_t peer_size = sizeof(peer);

	if (getsockopt(client, SOL_SOCKET, SO_PEERCRED, &peer, &peer_size) ||
	    setsockopt(client, SOL_SOCKET, SO_RCVTIMEO, &patience, sizeof(patience)))
		return failed("set up a connection");

	ssize_t size = recv(client, request, sizeof(*request), MSG_TRUNC);
	enum keel_verdict verdict = check_request(request);

	if (size != sizeof(*request))
		return size > 0 && verdict == KEEL_OTHER_VERSION ? verdict : KEEL_BAD_REQUEST;
	if (verdict != KEEL_GRANTED)
		return verdict;
	if (peer.uid && (request->command == KEEL_ASK_ENROL || request->command == KEEL_ASK_CLOSE))
		return KEEL_NOT_ROOT;
	return decide(request);
}

static void answer(int client)
{
	struct keel_authority_request request = {0};
	struct keel_authority_reply reply = {.verdict = serve(client, &request)};

	reply.ticket = request.ticket;
	explicit_bzero(&request, sizeof(request));
	send(client, &reply, sizeof(reply), MSG_NOSIGNAL);
}

static int open_listener(void)
{
	const struct sockaddr_un address = {AF_UNIX, KEEL_AUTHORITY_SOCKET};
	int listener = socket(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0);

	if (connect(listener, &address, sizeof(address)) == 0)
		errx(EXIT_FAILURE, "an authority already listens on " KEEL_AUTHORITY_SOCKET);
	unlink(KEEL_AUTHORITY_SOCKET);
	umask(S_IXUSR | S_IXGRP | S_IXOTH);
	if (bind(listener, &address, sizeof(address)) || listen(listener, SOMAXCONN))
		err(EXIT_FAILURE, "cannot listen on " KEEL_AUTHORITY_SOCKET);
	umask(S_IRWXG | S_IRWXO);
	return listener;
}

/* Returns once the socket listens, leaving it to a child. */
int main(void)
{
	int listener = open_listener();

	if (daemon(false, false))
		err(EXIT_FAILURE, "cannot leave for the background");
	for (;;) {
		int client = accept4(listener, NULL, NULL, SOCK_CLOEXEC);

		if (client < 0)
			continue;
		if (fork() == 0) {
			answer(client);
			_exit(EXIT_SUCCESS);
		}
		close(client);
		wait(NULL);
	}
}
