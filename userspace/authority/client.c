// SPDX-License-Identifier: BSD-3-Clause
#ifndef _GNU_SOURCE
#define _GNU_SOURCE
#endif
#include <errno.h>
#include <fcntl.h>
#include <stdbool.h>
#include <stdio.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/un.h>
#include <termios.h>
#include <unistd.h>

#include <keel/authority.h>

#define CONTROL_C 3

static void say(int file, const char *text)
{
	if (write(file, text, strlen(text)) < 0)
		return; /* the answer may come all the same */
}

/* Takes, and wipes, what stdio has read ahead, and never makes it read further. */
static int next_byte(int file)
{
	unsigned char byte;

	if (file == STDIN_FILENO && stdin->_IO_read_ptr < stdin->_IO_read_end) {
		byte = (unsigned char)*stdin->_IO_read_ptr;
		*stdin->_IO_read_ptr++ = '\0';
		return byte;
	}
	return TEMP_FAILURE_RETRY(read(file, &byte, 1)) == 1 ? byte : EOF;
}

/* A line that cannot be a credential is still read to its end. */
static bool read_line(int file, char *line)
{
	size_t length = 0;
	bool usable = true;

	for (int byte; (byte = next_byte(file)) != EOF && byte != '\n';) {
		if (byte == CONTROL_C)
			return false;
		usable = usable && byte != '\0' && length < KEEL_CREDENTIAL_SIZE;
		if (usable)
			line[length++] = (char)byte;
		if (length == 3 && memcmp(line, "\xef\xbb\xbf", 3) == 0)
			length = 0;
	}
	if (length && line[length - 1] == '\r')
		length--;
	if (!usable || !length || length == KEEL_CREDENTIAL_SIZE)
		return false;
	line[length] = '\0';
	return true;
}

enum keel_verdict keel_ask_credential(const char *prompt, char credential[KEEL_CREDENTIAL_SIZE])
{
	int terminal = open("/dev/tty", O_RDWR | O_CLOEXEC);
	int input = terminal < 0 ? STDIN_FILENO : terminal;
	int output = terminal < 0 ? STDERR_FILENO : terminal;
	struct termios usual;
	bool typed = tcgetattr(input, &usual) == 0;

	if (typed) {
		struct termios quiet = usual;

		/* Ctrl-C ends the line, since a signal would leave the echo off. */
		quiet.c_lflag = (usual.c_lflag | ICANON) & ~(tcflag_t)(ECHO | ISIG);
		quiet.c_cc[VEOL] = CONTROL_C;
		tcsetattr(input, TCSANOW, &quiet);
	}
	say(output, prompt);

	bool given = read_line(input, credential);

	say(output, "\n");
	if (typed)
		tcsetattr(input, TCSANOW, &usual);
	if (terminal >= 0)
		close(terminal);
	if (!given)
		explicit_bzero(credential, KEEL_CREDENTIAL_SIZE);
	return given ? KEEL_GRANTED : KEEL_NO_CREDENTIAL;
}

static bool exchange(const struct keel_authority_request *request,
		     struct keel_authority_reply *reply)
{
	const struct sockaddr_un address = {AF_UNIX, KEEL_AUTHORITY_SOCKET};
	int peer = socket(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0);

	if (peer < 0)
		return false;

	bool answered =
		TEMP_FAILURE_RETRY(connect(peer, (const void *)&address, sizeof(address))) == 0 &&
		TEMP_FAILURE_RETRY(send(peer, request, sizeof(*request), MSG_NOSIGNAL)) > 0 &&
		TEMP_FAILURE_RETRY(recv(peer, reply, sizeof(*reply), 0)) == sizeof(*reply);

	close(peer);
	return answered;
}

enum keel_verdict keel_ask_authority(struct keel_authority_request *request)
{
	struct keel_authority_reply reply;

	request->version = KEEL_AUTHORITY_VERSION;

	bool answered = exchange(request, &reply);

	explicit_bzero(request->credential, sizeof(request->credential));
	explicit_bzero(request->replacement, sizeof(request->replacement));
	if (!answered || reply.verdict > KEEL_AUTHORITY_FAILED)
		return KEEL_AUTHORITY_FAILED;
	if (reply.verdict == KEEL_GRANTED)
		request->ticket = reply.ticket;
	return (enum keel_verdict)reply.verdict;
}

static enum keel_verdict prompt_for(struct keel_authority_request *request, const char *role)
{
	const struct keel_ticket_body *body = &request->ticket.body;
	char prompt[160];

	if (role)
		snprintf(prompt, sizeof(prompt), "Credential for %.64s in %.32s: ", role,
			 body->realm);
	else
		snprintf(prompt, sizeof(prompt), "Credential for level %u of %.32s: ", body->level,
			 body->realm);
	return keel_ask_credential(prompt, request->credential);
}

enum keel_verdict keel_authorise(struct keel_ticket *ticket, const char *role,
				 const char *credential)
{
	struct keel_authority_request request = {.command = KEEL_ASK_TICKET, .ticket = *ticket};
	enum keel_verdict verdict = KEEL_GRANTED;

	if (!credential)
		verdict = prompt_for(&request, role);
	else if (strlen(credential) < sizeof(request.credential))
		memcpy(request.credential, credential, strlen(credential) + 1);
	else
		verdict = KEEL_NO_CREDENTIAL;
	if (verdict == KEEL_GRANTED)
		verdict = keel_ask_authority(&request);
	*ticket = request.ticket;
	return verdict;
}

const char *keel_verdict_text(enum keel_verdict verdict)
{
	static const char *const texts[] = {
		[KEEL_GRANTED] = "granted",
		[KEEL_WRONG_CREDENTIAL] = "wrong credential",
		[KEEL_THROTTLED] = "too many wrong credentials; wait before trying again",
		[KEEL_NOT_ENROLLED] = "no credential is enrolled; see `keelctl enrol --help`",
		[KEEL_NO_CREDENTIAL] = "a credential is one line of 1 to 255 bytes",
		[KEEL_ALREADY_ENROLLED] = "a credential is enrolled already",
		[KEEL_ENROLMENT_CLOSED] = "enrolment has been closed",
		[KEEL_NOT_ROOT] = "only root may enrol a first credential, or close enrolment",
		[KEEL_OTHER_FORMAT] = "the stored credential's format is not version 1",
		[KEEL_OTHER_VERSION] = "the authority speaks another version of the protocol",
		[KEEL_BAD_REQUEST] = "the authority takes no such realm, level, lease or request",
		[KEEL_AUTHORITY_FAILED] =
			"the authority is out of reach, or failed; see /var/log/messages",
	};

	return texts[(unsigned int)verdict > KEEL_AUTHORITY_FAILED ? KEEL_AUTHORITY_FAILED
								   : verdict];
}
