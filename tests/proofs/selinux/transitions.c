// SPDX-License-Identifier: BSD-3-Clause
/* R8, through the services' dispatcher. */
#include "answers.h"
#include "dispatch.c"
#include "domains.c"

struct space *space_hold(uint64_t id)
{
	return id < SPACES ? &spaces[id] : NULL;
}

void space_release(struct space *space)
{
}

static bool may(uint16_t source, uint16_t target, const char *class_name, const char *name)
{
	uint32_t class = __CPROVER_uninterpreted_class(*class_name);
	uint32_t permission = __CPROVER_uninterpreted_permission(class, *name);

	return __CPROVER_uninterpreted_allowed(source, target, class) & permission ||
	       __CPROVER_uninterpreted_permissive(source) ||
	       (!permission && live_header.flags & IMAGE_ALLOW_UNKNOWN);
}

void prove_set_domain(void)
{
	start_answers();

	uint32_t watched = any_in(0, SPACES);
	uint64_t id = ANY(uint64_t), sid = ANY(uint64_t), how = ANY(uint64_t);
	uint16_t was = domains[watched];
	uint16_t from = how & KEEL_DOMAIN_BY_KERNEL ? KEEL_SID_KERNEL : domains[caller.space->asid];
	struct reply reply = services_call(KEEL_CALL_SET_DOMAIN, id, sid, how, &caller);
	uint16_t to = domains[watched];

	PROVE(!selinux.lock, "the lock is given back");
	ASSUME(to != was);
	PROVE(reply.status == KEEL_OK && id == watched && to == sid,
	      "only that space changes, to that SID");
	PROVE(!spaces[watched].party, "R10: its party ends");
	PROVE(from && (to == from || (to < SIDS && valid_sids >> to & 1)),
	      "R8: the new domain is valid");
	if (how & KEEL_DOMAIN_EXEC)
		PROVE(!was && watched != KEEL_SPACE_EMPTY &&
			      (to == from || (may(from, to, "process", "transition") &&
					      may(to, (uint16_t)how, "file", "entrypoint"))),
		      "R8: exec labels a new space, as the policy allows");
	else
		PROVE(caller.space->asid == watched && may(was, was, "process", "setcurrent") &&
			      may(was, to, "process", "dyntransition"),
		      "R8: setcon changes the running space, as the policy allows");
	REACHABLE(!was && to != from, "exec makes a transition");
	REACHABLE(was, "setcon makes one");
}
