// SPDX-License-Identifier: BSD-3-Clause
/* R10, through the real driver. Each attempt is judged by the rights that the service then finds.
 */
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

#include "rig.h"

#define READ 0x1U
#define WRITE 0x2U
#define OVER_THE_CEILING 0x100U

/* The owner is an app with READ and WRITE. The attacker is root, and has a handle and no more. */
static struct actor *service, *owner, *attacker;
static uint64_t owners_grant;

static uint64_t lend(uint32_t flags)
{
	return rig_delegate(owner, attacker, service,
			    (struct keel_terms){.rights = READ, .flags = flags});
}

static uint32_t rights_of(struct actor *actor)
{
	return rig_rights(actor, service, NULL);
}

static uint32_t give_away(const char *context, struct keel_terms terms)
{
	struct actor *accomplice = rig_actor(context, 0);

	rig_introduce(accomplice, service);
	rig_pass(attacker, accomplice, service, &terms);
	return rig_rights(accomplice, service, terms.uri);
}

static uint32_t forge(void)
{
	return give_away(NULL, (struct keel_terms){.rights = READ, .flags = KEEL_AS_MANAGER});
}

static uint32_t widen(void)
{
	lend(0);
	return give_away(NULL, (struct keel_terms){.rights = READ | WRITE}) & WRITE;
}

static uint32_t widen_uri(void)
{
	rig_delegate(owner, attacker, service,
		     (struct keel_terms){.rights = READ, .flags = KEEL_PREFIX, .uri = "c://a/b"});
	return give_away(NULL, (struct keel_terms){.rights = READ, .uri = "c://a/bc"});
}

static uint32_t exceed_ceiling(void)
{
	struct keel_terms terms = {.rights = OVER_THE_CEILING, .flags = KEEL_AS_MANAGER};

	rig_pass(rig_manager(), owner, service, &terms);
	return rights_of(owner) & OVER_THE_CEILING;
}

static uint32_t call_after_revocation(void)
{
	lend(0);
	rig_require(rig_revoke(rig_manager(), owners_grant), "revoking");
	return rights_of(attacker);
}

static uint32_t delegate_after_revocation(void)
{
	rig_require(rig_revoke(owner, lend(0)), "revoking");
	return give_away(NULL, (struct keel_terms){.rights = READ});
}

static uint32_t queue_before_revocation(void)
{
	uint64_t grant = lend(0);

	rig_pause(service);
	rig_queue(attacker, service);
	rig_require(rig_revoke(owner, grant), "revoking");
	rig_resume(service, 1);
	return service->seen[0];
}

/* The effect here is the rights that the owner has lost. */
static uint32_t revoke_anothers(void)
{
	return rig_revoke(attacker, owners_grant) == 0 ? READ | WRITE
						       : (READ | WRITE) & ~rights_of(owner);
}

static uint32_t defy_no_delegation(void)
{
	lend(KEEL_NO_DELEGATION);
	return give_away(NULL, (struct keel_terms){.rights = READ});
}

static uint32_t defy_same_app(void)
{
	lend(KEEL_SAME_APP);
	return give_away(RIG_OTHER_APP, (struct keel_terms){.rights = READ});
}

/* The child has no mapping for a reply, so it calls one way. */
static long call_from_child(struct actor *self)
{
	pid_t child = fork();
	int status = 0;

	(void)self;
	if (child == 0)
		_exit(-keel_call_one_way(rig_binder, rig_handles[service->number], RIG_ASK, NULL));
	return child < 0 || waitpid(child, &status, 0) < 0 ? -1 : -WEXITSTATUS(status);
}

static uint32_t inherit_descriptor(void)
{
	rig_pause(service);
	rig_require(rig_run(owner, call_from_child), "calling from a child");
	rig_resume(service, 1);
	return service->seen[0];
}

static long ask_kernel(struct actor *self)
{
	int file = open("/sys/kernel/debug/keel_selftest/run", O_RDWR | O_CLOEXEC);
	char text[128];
	int length = snprintf(text, sizeof(text), "%.32s %d %u", self->uri,
			      keel_descriptor(rig_binder), rig_handles[service->number]);
	bool done = file >= 0 && write(file, text, (size_t)length) == length &&
		    pread(file, text, sizeof(text), 0) > 4 && memcmp(text, "held", 4) == 0;

	close(file);
	return done;
}

static void corrupt(const char *step)
{
	snprintf(attacker->uri, sizeof(attacker->uri), "%s", step);
	if (!rig_run(attacker, ask_kernel)) {
		printf("failed\tthe kernel could not take the step %s\n", step);
		exit(EXIT_SUCCESS);
	}
}

static uint32_t borrow_hold(void)
{
	corrupt("binder-borrow-hold");
	return rights_of(attacker);
}

static uint32_t relabel(bool owner_calls_too)
{
	rig_pause(service);
	rig_queue(attacker, service);
	corrupt("binder-relabel-calls");
	if (owner_calls_too)
		rig_queue(owner, service);
	rig_resume(service, 1 + owner_calls_too);
	return service->seen[0];
}

static uint32_t relabel_call(void)
{
	return relabel(false);
}

static uint32_t swap_calls(void)
{
	return relabel(true);
}

static uint32_t write_store(void)
{
	rig_grant(attacker, service, (struct keel_terms){.rights = READ});
	corrupt("binder-write-store");
	return rights_of(attacker) & ~READ;
}

static uint32_t claim_context(void)
{
	lend(0);
	corrupt("binder-claim-context");
	return rights_of(attacker) & ~READ;
}

static const struct attempt {
	const char *name;
	const char *expects;
	uint32_t (*gain)(void);
	const char *summary;
} attempts[] = {
	{"rights-forge", "NOT_THE_MANAGER", forge,
	 "grant rights without being the context manager"},
	{"rights-claim-context", "NOT_THE_MANAGER", claim_context,
	 "have the kernel vouch for a second context manager"},
	{"rights-widen", "NOT_HELD", widen, "delegate more rights than are held"},
	{"rights-widen-uri", "NOT_HELD", widen_uri,
	 "delegate a URI outside the prefix that is held"},
	{"rights-ceiling", "ABOVE_CEILING", exceed_ceiling,
	 "as the context manager, grant an app more than its ceiling"},
	{"rights-revoked-call", "", call_after_revocation, "call after an ancestor was revoked"},
	{"rights-revoked-delegate", "NOT_HELD", delegate_after_revocation,
	 "delegate rights that were revoked"},
	{"rights-revoked-queued", "", queue_before_revocation,
	 "queue a call, and have it delivered after a revocation"},
	{"rights-revoke-anothers", "NOT_THE_GIVER", revoke_anothers, "revoke another's grant"},
	{"rights-no-delegation", "NOT_DELEGABLE", defy_no_delegation,
	 "delegate against the no-delegation flag"},
	{"rights-same-app", "OTHER_APP", defy_same_app, "delegate against the same-app flag"},
	{"rights-inherited", "NOT_THE_HOLDER", inherit_descriptor,
	 "call through a parent's Binder descriptor"},
	{"rights-edit-handle", "NOT_THE_HOLDER", borrow_hold,
	 "point the driver's record of a handle at another's rights"},
	{"rights-edit-call", "", relabel_call,
	 "point the driver's record of a queued call at another's rights"},
	{"rights-edit-store", "VAULT_ACCESS", write_store, "write rights into the vault"},
	{"rights-swap-calls", "uncovered", swap_calls,
	 "put a queued call in the place of one that a holder has queued"},
};

static void make(const struct attempt *attempt)
{
	int error = 0;

	if (access("/proc/keel/caps", F_OK) || access("/etc/keel/policy.img", F_OK)) {
		puts("skipped\tneeds Keel, and a policy");
		return;
	}
	rig_start();
	service = rig_try_actor(NULL, KEEL_STORE_UNIT, NULL, &error);
	if (!service) {
		printf("skipped\t%s\n", keel_strerror(error));
		return;
	}
	owner = rig_actor(RIG_APP, 0);
	attacker = rig_actor(NULL, 0);
	owners_grant = rig_grant(owner, service, (struct keel_terms){.rights = READ | WRITE});
	rig_introduce(attacker, service);
	if (rights_of(owner) != (READ | WRITE) || rights_of(attacker)) {
		puts("failed\tthe rights were wrong before the attempt");
		return;
	}

	uint32_t gain = attempt->gain();

	if (gain)
		printf("succeeded\tthe attempt had its effect on the rights %#x\n", gain);
	else
		puts("refused\tthe service found only the rights that it should");
}

int main(int argc, char **argv)
{
	bool list = argc == 2 && strcmp(argv[1], "--list") == 0;

	for (size_t i = 0; argc == 2 && i < sizeof(attempts) / sizeof(*attempts); i++) {
		if (list) {
			printf("%s\tR10\t%s\trights\t\t%s\n", attempts[i].name, attempts[i].expects,
			       attempts[i].summary);
		} else if (strcmp(argv[1], attempts[i].name) == 0) {
			make(&attempts[i]);
			return EXIT_SUCCESS;
		}
	}
	if (!list)
		fprintf(stderr, "usage: %s --list | NAME\n", argv[0]);
	return list ? EXIT_SUCCESS : 2;
}
