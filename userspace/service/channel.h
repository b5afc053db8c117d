/* SPDX-License-Identifier: BSD-3-Clause */
/*
 * Requests to a service over a SOCK_SEQPACKET socket, one to a connection. A request is words that
 * each end in a NUL, perhaps with the client's three standard streams. The reply is a byte of
 * status, then the reason if the request was refused.
 */
#ifndef KEEL_CHANNEL_H
#define KEEL_CHANNEL_H

#include <stdbool.h>
#include <sys/types.h>

#define INSTALLER_SOCKET "/run/installer"
#define ZYGOTE_SOCKET "/run/zygote"
#define REQUEST_SIZE_MAX 65536
#define STREAMS 3

struct request {
	int connection;
	uid_t uid;    /* the client's, from the kernel */
	char **words; /* ends in NULL */
	unsigned int count;
	bool has_streams;
	int streams[STREAMS];
	int status; /* for the reply; starts as 0 */
};

struct service {
	const char *socket;
	mode_t mode;
	unsigned int requests_max; /* at once; more wait */
	/* Runs in a process of its own. Returns false to refuse. */
	bool (*handle)(struct request *request);
};

/* Returns once the service listens, leaving it to a child. */
bool channel_serve(const struct service *service);
/* `words` ends in NULL. `status` may be NULL. */
bool channel_ask(const char *socket, const char *const *words, bool with_streams, int *status);

#endif
