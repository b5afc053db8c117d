// SPDX-License-Identifier: BSD-3-Clause
/* The least program with levels, and requests that the client would never make. */
#define _GNU_SOURCE
#include <err.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/un.h>
#include <unistd.h>

#include <keel/authority.h>
#include <keel/trellis.h>

static long ask(long request, const void *a, long b)
{
	return prctl(KEEL_PR_TRELLIS, request, a, b, 0L);
}

static struct keel_ticket challenge(const char *realm, long level)
{
	struct keel_range heap = {.size = KEEL_SLOT_SIZE, .level = 1, .flags = KEEL_RANGE_WRITE};
	struct keel_program program = {KEEL_TRELLIS_VERSION, 1, (uintptr_t)&heap, "", {1, 3, 7}};
	struct keel_ticket ticket;

	memcpy(program.realm, realm, strnlen(realm, sizeof(program.realm)));
	if (ask(KEEL_TRELLIS_REGISTER, &program, 0) || ask(KEEL_TRELLIS_CHALLENGE, &ticket, level))
		err(EXIT_FAILURE, "cannot get a challenge");
	return ticket;
}

/* The ticket goes to the monitor whatever the verdict. */
static void rise(const char *realm, long level)
{
	struct keel_ticket ticket = challenge(realm, level);
	char before[16];
	char after[16] = "";

	if (!fgets(before, sizeof(before), stdin)) /* so that stdio holds the credential */
		errx(EXIT_FAILURE, "no input");

	enum keel_verdict verdict = keel_authorise(&ticket, NULL, NULL);
	bool rose = ask(KEEL_TRELLIS_REDEEM, &ticket, 0) == 0 &&
		    prctl(KEEL_PR_TRELLIS, (long)KEEL_TRELLIS_SWITCH, level, 0L, 0L) >= 0;

	printf("%s; %s; %u ms; %s", keel_verdict_text(verdict), rose ? "rose" : "stayed",
	       ticket.body.lease_ms, fgets(after, sizeof(after), stdin) ? after : "\n");
}

static void send_raw(const char *what, const struct keel_authority_request *request, size_t size)
{
	const struct sockaddr_un address = {AF_UNIX, KEEL_AUTHORITY_SOCKET};
	struct keel_authority_reply reply;
	int peer = socket(AF_UNIX, SOCK_SEQPACKET, 0);

	if (connect(peer, &address, sizeof(address)) || send(peer, request, size, 0) < 0 ||
	    recv(peer, &reply, sizeof(reply), 0) != sizeof(reply))
		err(EXIT_FAILURE, "%s", what);
	printf("%s: %s\n", what, keel_verdict_text((enum keel_verdict)reply.verdict));
	close(peer);
}

#define SPOIL(what, change)                               \
	do {                                              \
		struct keel_authority_request bad = good; \
		change;                                   \
		send_raw(what, &bad, sizeof(bad));        \
	} while (0)

static void send_malformed(const char *realm, const char *credential)
{
	struct keel_authority_request good = {.version = KEEL_AUTHORITY_VERSION,
					      .ticket = challenge(realm, 1)};

	snprintf(good.credential, sizeof(good.credential), "%s", credential);
	send_raw("short", &good, sizeof(good) - 1);
	SPOIL("version", bad.version++);
	SPOIL("command", bad.command = KEEL_ASK_CLOSE + 1);
	SPOIL("magic", memcpy(bad.ticket.body.magic, "KEELCNT1", 8));
	SPOIL("level", bad.ticket.body.level = KEEL_LEVELS);
	SPOIL("realm", bad.ticket.body.realm[1] = '\n');
	SPOIL("padding", bad.ticket.body.realm[KEEL_REALM_SIZE - 1] = 'x');
	SPOIL("unended", memset(bad.credential, 'x', sizeof(bad.credential)));
	SPOIL("enrol again", (bad.command = KEEL_ASK_ENROL, bad.replacement[0] = 'x',
			      bad.ticket.body.lease_ms = 1));
	send_raw("whole", &good, sizeof(good));
}

int main(int argc, char **argv)
{
	if (argc != 4)
		errx(EXIT_FAILURE, "usage: probe rise REALM LEVEL | malformed REALM CREDENTIAL");
	if (strcmp(argv[1], "rise") == 0)
		rise(argv[2], strtol(argv[3], NULL, 10));
	else
		send_malformed(argv[2], argv[3]);
	return 0;
}
