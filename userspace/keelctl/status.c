// SPDX-License-Identifier: BSD-3-Clause
/* keelctl status */
#include <inttypes.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#include <keel/abi.h>

#include "json.h"
#include "keelctl.h"
#include "state.h"

static const struct {
	enum keel_check bit;
	const char *name;
} checks[] = {
	{KEEL_CHECK_HIDDEN_MEMORY, "hidden-memory"},
	{KEEL_CHECK_STAGE2, "stage2"},
	{KEEL_CHECK_LOG, "log"},
	{KEEL_CHECK_SCAN, "scan"},
	{KEEL_CHECK_RIGHTS, "rights"},
	{KEEL_CHECK_MEDIATOR, "mediator"},
};
#define CHECKS (sizeof(checks) / sizeof(checks[0]))

static bool has_development_key(const struct state *state)
{
	return strcmp(state_text(state, "policy.key"), "development") == 0;
}

static void show_policy_json(const struct state *state)
{
	if (!state_number(state, "policy.enforcing")) {
		json_text("policy", NULL);
		return;
	}
	json_open("policy", '{');
	json_flag("enforcing", true);
	json_number("serial", state_number(state, "policy.serial"));
	json_text("sha256", state_text(state, "policy.sha256"));
	json_flag("development_key", has_development_key(state));
	json_number("capacity_bytes", state_number(state, "policy.capacity"));
	json_number("generation", state_number(state, "policy.generation"));
	json_number("modules", state_number(state, "policy.modules"));
	json_number("sids", state_number(state, "policy.sids"));
	json_number("transitions", state_number(state, "policy.transitions"));
	json_close('}');
}

static void show_policy_text(const struct state *state)
{
	if (!state_number(state, "policy.enforcing")) {
		puts("Policy:    none. SELinux confines nothing.");
		return;
	}
	printf("Policy:    enforcing, serial %s, SHA-256 %.16s; modules %s, SIDs %s\n",
	       state_text(state, "policy.serial"), state_text(state, "policy.sha256"),
	       state_text(state, "policy.modules"), state_text(state, "policy.sids"));
	printf("Updates:   signed with %s\n",
	       has_development_key(state) ? "the DEVELOPMENT key (not for a real device)"
					  : "the owner's key");
}

/* The manifest's word for it is a key or a domain. */
static const char *authority_name(const struct state *state)
{
	const char *kind = state_text(state, "levels.authority");

	if (strcmp(kind, "key") == 0)
		return "optee";
	return strcmp(kind, "domain") == 0 ? "pam" : NULL;
}

static void show_authority_json(const struct state *state)
{
	const char *name = authority_name(state);
	const char *domain = state_text(state, "levels.domain");

	if (!name) {
		json_text("authority", NULL);
		return;
	}
	json_open("authority", '{');
	json_text("name", name);
	json_text("domain", strcmp(name, "pam") == 0 ? domain : NULL);
	json_flag("development", state_number(state, "levels.development"));
	json_flag("rollback_counter", strcmp(name, "optee") == 0);
	json_close('}');
}

static void show_authority_text(const struct state *state)
{
	const char *name = authority_name(state);

	if (!name) {
		puts("Authority: none. No Trellis level can rise.");
	} else if (strcmp(name, "pam") == 0) {
		printf("Authority: PAM, through the daemon in %s; OP-TEE is not used.\n",
		       state_text(state, "levels.domain"));
		puts("           It has no rollback counter, and does not resist root in an\n"
		     "           unconfined domain. A product must confine every root process.");
	} else {
		puts("Authority: the trusted application in OP-TEE, with the rollback counter");
		if (state_number(state, "levels.development"))
			puts("           It has the DEVELOPMENT key. Debian's OP-TEE trusts a "
			     "published\n"
			     "           signing key and has no RPMB, so this shows the protocol "
			     "and\n"
			     "           does not resist root. A product needs its own OP-TEE "
			     "build and\n"
			     "           signing key, RPMB, and a ticket key that Linux cannot "
			     "read.");
	}
}

static void show_json(const struct state *state)
{
	json_text("mode", state_text(state, "mode"));
	json_number("abi_version", state_number(state, "abi_version"));
	json_flag("locked", state_number(state, "locked"));
	json_flag("test_build", state_number(state, "test_build"));
	json_open("disabled_checks", '[');
	for (size_t i = 0; i < CHECKS; i++) {
		if (state_number(state, "disabled_checks") & checks[i].bit)
			json_text(NULL, checks[i].name);
	}
	json_close(']');
	json_number("cpus_covered", state_number(state, "cpus_covered"));
	json_number("cpus_online", (uint64_t)sysconf(_SC_NPROCESSORS_ONLN));
	json_number("monitor_bytes", state_number(state, "monitor_bytes"));
	show_policy_json(state);
	show_authority_json(state);
	json_open("levels", '{');
	json_number("realms", state_number(state, "levels.realms"));
	json_number("leases", state_number(state, "levels.leases"));
	json_number("raises", state_number(state, "levels.raises"));
	json_close('}');
	json_number("entries", state_sum(state, "entries."));
	json_number("refusals", state_number(state, "refusals"));
	state_group_as_json(state, "refusals_by_rule", "refusals.");
}

static void show_text(const struct state *state)
{
	printf("Monitor:   %s mode, %s\n", state_text(state, "mode"),
	       state_number(state, "locked") ? "locked" : "NOT LOCKED");
	printf("Build:     %s\n", state_number(state, "test_build")
					  ? "test (it holds test code: not for a real device)"
					  : "release");
	for (size_t i = 0; i < CHECKS; i++) {
		if (state_number(state, "disabled_checks") & checks[i].bit)
			printf("WARNING:   the %s check is off\n", checks[i].name);
	}
	printf("CPUs:      %" PRIu64 " covered, %ld online\n", state_number(state, "cpus_covered"),
	       sysconf(_SC_NPROCESSORS_ONLN));
	printf("Memory:    %" PRIu64 " KiB for the monitor, %" PRIu64 " frames in the table pool\n",
	       state_number(state, "monitor_bytes") / 1024, state_number(state, "pool_frames"));
	show_policy_text(state);
	show_authority_text(state);
	printf("Levels:    in %" PRIu64 " processes now; %" PRIu64 " leases and %" PRIu64
	       " raises so far\n",
	       state_number(state, "levels.realms"), state_number(state, "levels.leases"),
	       state_number(state, "levels.raises"));
	printf("Entries:   %" PRIu64 "\n", state_sum(state, "entries."));
	printf("Refusals:  %" PRIu64, state_number(state, "refusals"));
	for (size_t i = 0; i < state->count; i++) {
		const char *rule = item_under(&state->items[i], "refusals.");

		if (rule)
			printf(", %s under %s", state->items[i].value, rule);
	}
	putchar('\n');
}

static enum exit_status run(const struct request *request)
{
	static struct state state;
	bool present = state_read(&state);

	if (request->json) {
		json_begin_report(1);
		json_flag("monitor", present);
		if (present)
			show_json(&state);
		json_end_report();
	} else if (present) {
		show_text(&state);
	} else {
		puts("Monitor:   none. Keel does not protect this kernel.");
	}
	return present ? EXIT_FINE : EXIT_UNPROTECTED;
}

const struct command status_command = {
	.name = "status",
	.summary = "the monitor's mode, the CPUs it covers, the policy, and totals",
	.help = "Shows the monitor's mode and build, the CPUs that have run under it, the\n"
		"policy and its key, the authority for levels, and how often the monitor\n"
		"was entered and refused.\n"
		"The status is 1 if there is no monitor.\n",
	.run = run,
};
