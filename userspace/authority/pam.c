// SPDX-License-Identifier: BSD-3-Clause
/* The authority of a machine without OP-TEE. PAM judges, and the monitor trusts this domain. */
#define _GNU_SOURCE
#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <pwd.h>
#include <security/pam_appl.h>
#include <shadow.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <syslog.h>
#include <unistd.h>

#include <keel/trellis.h>

#include "daemon.h"

#define SERVICE "keel"
#define STATE "/var/lib/keel-authority"
#define CLOSED STATE "/closed"
#define ACCOUNT_ID 900 /* of them all: they own nothing, and have no shell */
#define NO_PASSWORD "!"
#define TERMS_VERSION 1

/* What PAM has no place for. The file is named after the account. */
struct terms {
	uint32_t version;
	uint32_t lease_ms;
};

struct account {
	char name[64];
	char terms_file[PATH_MAX];
};

struct dialogue {
	const char *secret;
	bool asked;
};

static int converse(int count, const struct pam_message **messages, struct pam_response **responses,
		    void *context)
{
	struct dialogue *dialogue = context;

	*responses = calloc((size_t)count, sizeof(**responses));
	if (!*responses)
		return PAM_BUF_ERR;
	for (int i = 0; i < count; i++) {
		if (messages[i]->msg_style == PAM_PROMPT_ECHO_OFF) {
			(*responses)[i].resp = strdup(dialogue->secret);
			dialogue->asked = true;
		}
	}
	return PAM_SUCCESS;
}

static int run_pam(const struct account *account, struct dialogue *dialogue,
		   int (*step)(pam_handle_t *, int))
{
	pam_handle_t *pam = NULL;
	int result =
		pam_start(SERVICE, account->name, &(struct pam_conv){converse, dialogue}, &pam);

	if (result == PAM_SUCCESS)
		result = step(pam, PAM_SILENT);
	pam_end(pam, result);
	return result;
}

static enum keel_verdict pam_failed(int result)
{
	syslog(LOG_AUTHPRIV | LOG_ERR, "PAM failed: %s", pam_strerror(NULL, result));
	return KEEL_AUTHORITY_FAILED;
}

static int authenticate(pam_handle_t *pam, int flags)
{
	int result = pam_authenticate(pam, flags | (int)PAM_DISALLOW_NULL_AUTHTOK);

	return result == PAM_SUCCESS ? pam_acct_mgmt(pam, flags) : result;
}

static enum keel_verdict check(const struct account *account, const char *secret)
{
	struct dialogue dialogue = {.secret = secret};
	int result = run_pam(account, &dialogue, authenticate);

	/* pam_faillock turns a locked account away before any module has asked. */
	if (result == PAM_AUTH_ERR)
		return dialogue.asked ? KEEL_WRONG_CREDENTIAL : KEEL_THROTTLED;
	return result == PAM_SUCCESS ? KEEL_GRANTED : pam_failed(result);
}

static bool is_enrolled(const struct account *account)
{
	const struct spwd *entry = getspnam(account->name);

	return entry ? strcmp(entry->sp_pwdp, NO_PASSWORD) != 0 : getpwnam(account->name) != NULL;
}

static bool write_file(const char *path, int flags, const void *bytes, size_t size)
{
	int file = open(path, O_WRONLY | O_CREAT | O_CLOEXEC | flags, S_IRUSR | S_IWUSR);

	if (file < 0)
		return false;

	bool written = write(file, bytes, size) == (ssize_t)size && fsync(file) == 0;

	return close(file) == 0 && written;
}

/* In this order, an account that was left half made is one that is not enrolled. */
static bool add_account(const char *name)
{
	char shadow[128];
	char passwd[192];
	int shadow_size = snprintf(shadow, sizeof(shadow), "%s:" NO_PASSWORD ":::::::\n", name);
	int passwd_size = snprintf(passwd, sizeof(passwd), "%s:x:%d:%d::/:/bin/false\n", name,
				   ACCOUNT_ID, ACCOUNT_ID);

	if (lckpwdf())
		return false;

	bool added =
		(getspnam(name) || write_file(SHADOW, O_APPEND, shadow, (size_t)shadow_size)) &&
		(getpwnam(name) ||
		 write_file("/etc/passwd", O_APPEND, passwd, (size_t)passwd_size));

	return ulckpwdf() == 0 && added;
}

static enum keel_verdict replace(const struct account *account,
				 const struct keel_authority_request *request)
{
	struct terms terms = {TERMS_VERSION, request->ticket.body.lease_ms};
	struct dialogue dialogue = {.secret = request->replacement};

	if (!write_file(STATE "/new", O_TRUNC, &terms, sizeof(terms)) ||
	    rename(STATE "/new", account->terms_file))
		return failed("store the lease in " STATE);

	int result = run_pam(account, &dialogue, pam_chauthtok);

	return result == PAM_SUCCESS ? KEEL_GRANTED : pam_failed(result);
}

static enum keel_verdict enrol(const struct account *account,
			       const struct keel_authority_request *request)
{
	if (is_enrolled(account))
		return KEEL_ALREADY_ENROLLED;
	if (access(CLOSED, F_OK) == 0 || errno != ENOENT)
		return KEEL_ENROLMENT_CLOSED;
	return add_account(account->name) ? replace(account, request) : failed("add an account");
}

/* An account that was made by other means has the default lease. */
static enum keel_verdict read_lease(const struct account *account, uint32_t *lease_ms)
{
	struct terms terms = {TERMS_VERSION, KEEL_LEASE_DEFAULT_MS};
	int file = open(account->terms_file, O_RDONLY | O_CLOEXEC);

	if (file < 0 && errno != ENOENT)
		return failed("read the lease in " STATE);
	if (file >= 0 && read(file, &terms, sizeof(terms)) != sizeof(terms))
		return KEEL_OTHER_FORMAT;
	*lease_ms = terms.lease_ms;
	return terms.version == TERMS_VERSION ? KEEL_GRANTED : KEEL_OTHER_FORMAT;
}

static enum keel_verdict approve(struct keel_ticket *ticket, uint32_t lease_ms)
{
	ticket->body.lease_ms = lease_ms;
	if (prctl(KEEL_PR_TRELLIS, (long)KEEL_TRELLIS_APPROVE, ticket, 0L, 0L))
		return failed("have the monitor take the approval");
	return KEEL_GRANTED;
}

enum keel_verdict decide(struct keel_authority_request *request)
{
	const struct keel_ticket_body *body = &request->ticket.body;
	struct account account;
	uint32_t lease_ms = 0;

	if (request->command == KEEL_ASK_CLOSE)
		return write_file(CLOSED, 0, "", 0) ? KEEL_GRANTED : failed("create " CLOSED);
	snprintf(account.name, sizeof(account.name), "keel.%.32s.%u", body->realm, body->level);
	snprintf(account.terms_file, sizeof(account.terms_file), STATE "/%s", account.name);
	if (request->command == KEEL_ASK_ENROL)
		return enrol(&account, request);
	if (!is_enrolled(&account))
		return KEEL_NOT_ENROLLED;

	enum keel_verdict verdict = read_lease(&account, &lease_ms);

	if (verdict != KEEL_GRANTED || request->command == KEEL_ASK_ENROLLED)
		return verdict;
	verdict = check(&account, request->credential);
	if (verdict != KEEL_GRANTED)
		return verdict;
	return request->command == KEEL_ASK_CHANGE ? replace(&account, request)
						   : approve(&request->ticket, lease_ms);
}
