// SPDX-License-Identifier: BSD-3-Clause
/* keelctl enrol */
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include "../authority/request.h"
#include "json.h"
#include "keelctl.h"

#define USAGE "see `keelctl enrol --help`"

static uint32_t number_up_to(unsigned long most, const char *what, const char *word)
{
	unsigned long number = strtoul(word, NULL, 10);

	if (word[strspn(word, "0123456789")] || !number || number > most)
		fail(USAGE, "%s is a number from 1 to %lu, not '%s'", what, most, word);
	return (uint32_t)number;
}

static void parse(const struct request *request, struct keel_ticket_body *body)
{
	const char *operands[2];
	int count = 0;

	body->lease_ms = KEEL_LEASE_DEFAULT_MS;
	for (int i = 0; i < request->count; i++) {
		const char *word = request->words[i];

		if (strcmp(word, "--lease") == 0 && i + 1 < request->count)
			body->lease_ms =
				number_up_to(KEEL_LEASE_MAX_MS, "--lease", request->words[++i]);
		else if (count < 2 && strncmp(word, "--", 2) != 0)
			operands[count++] = word;
		else
			fail(USAGE, "enrol does not take '%s' here", word);
	}
	if (count != 2)
		fail(USAGE, "enrol needs a realm and a level");
	memcpy(body->realm, operands[0], strnlen(operands[0], sizeof(body->realm)));
	if (strlen(operands[0]) > sizeof(body->realm) || !is_realm(body->realm))
		fail(USAGE, "a realm is up to %d letters, digits, '.', '_' and '-', not '%s'",
		     KEEL_REALM_SIZE, operands[0]);
	body->level = number_up_to(KEEL_LEVELS - 1, "a level", operands[1]);
}

static void require(enum keel_verdict verdict)
{
	static const char *const remedies[KEEL_AUTHORITY_FAILED + 1] = {
		[KEEL_WRONG_CREDENTIAL] = "give the present credential, and then the new one",
		[KEEL_THROTTLED] = "wait: the right credential is refused too, until then",
		[KEEL_ENROLMENT_CLOSED] = "use a level that has a credential",
		[KEEL_NOT_ROOT] = "run as root",
		[KEEL_OTHER_FORMAT] = "use the Keel that stored it",
		[KEEL_AUTHORITY_FAILED] = "check that /usr/sbin/authority runs",
	};

	if (verdict != KEEL_GRANTED)
		fail(remedies[verdict] ? remedies[verdict] : USAGE, "%s",
		     keel_verdict_text(verdict));
}

static bool is_typed(void)
{
	int terminal = open("/dev/tty", O_RDWR | O_CLOEXEC);

	return terminal >= 0 ? close(terminal) == 0 : isatty(STDIN_FILENO);
}

static void ask_replacement(char *replacement)
{
	char again[KEEL_CREDENTIAL_SIZE];

	require(keel_ask_credential("New credential: ", replacement));
	if (!is_typed())
		return;
	require(keel_ask_credential("Once more: ", again));
	if (strcmp(again, replacement) != 0)
		fail("try again; nothing has changed", "the two differ");
	explicit_bzero(again, sizeof(again));
}

static const char *enrol(struct keel_authority_request *asking)
{
	asking->command = KEEL_ASK_ENROLLED;

	enum keel_verdict standing = keel_ask_authority(asking);
	bool first = standing == KEEL_NOT_ENROLLED;

	if (!first) {
		require(standing);
		require(keel_ask_credential("Present credential: ", asking->credential));
	}
	ask_replacement(asking->replacement);
	asking->command = first ? KEEL_ASK_ENROL : KEEL_ASK_CHANGE;
	require(keel_ask_authority(asking));
	return first ? "enrolled" : "changed";
}

static enum exit_status run(const struct request *request)
{
	struct keel_authority_request asking = {.command = KEEL_ASK_CLOSE};
	struct keel_ticket_body *body = &asking.ticket.body;
	const char *outcome = "closed";

	if (request->count == 1 && strcmp(request->words[0], "--close") == 0) {
		require(keel_ask_authority(&asking));
	} else {
		parse(request, body);
		outcome = enrol(&asking);
	}
	if (request->json) {
		json_begin_report(1);
		json_text("outcome", outcome);
		json_end_report();
	} else if (body->level) {
		printf("Level %u of %.32s: credential %s, for leases of %u ms.\n", body->level,
		       body->realm, outcome, body->lease_ms);
	} else {
		puts("Enrolment is closed. Credentials can still be changed.");
	}
	return EXIT_FINE;
}

const struct command enrol_command = {
	.name = "enrol",
	.operands = "REALM LEVEL [--lease MS] | --close",
	.summary = "set or change the credential for a level of a Trellis program",
	.help = "Sets the credential that raises the programs of REALM to LEVEL. Only root may "
		"set\n"
		"the first. Changing it needs the present one, whoever asks. With no terminal, it\n"
		"reads the present one, if any, and the new one as lines of standard input.\n\n"
		"  --lease MS  how long a program may rise without asking again (default: 60000)\n"
		"  --close     refuse every first credential from now on, for good\n",
	.run = run,
};
