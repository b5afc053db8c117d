// SPDX-License-Identifier: BSD-3-Clause
/* R8: each space's domain. The published array is the only copy. */
#include "log.h"
#include "space.h"
#include "state.h"

uint32_t selinux_domain(const struct space *space)
{
	return LOAD(&selinux.published->domains[space->asid]);
}

void selinux_inherit_domain(const struct space *space, const struct space *parent)
{
	STORE(&selinux.published->domains[space->asid],
	      (uint16_t)(parent ? selinux_domain(parent) : 0));
}

/* By name, so that R8 owes nothing to the kernel's numbering. */
static bool allows(uint64_t source, uint64_t target, const char *class_name, const char *name)
{
	const struct policy *policy = &selinux.policy;
	uint32_t class = policy_class(policy, class_name, __builtin_strlen(class_name));
	uint32_t permission = policy_permission(policy, class, name, __builtin_strlen(name));
	struct decision decision;

	if (!sid_context(source) || !sid_context(target))
		return false;
	policy_decide(policy, sid_context(source), sid_context(target), class, &decision);
	if (!permission && policy->header->flags & IMAGE_ALLOW_UNKNOWN)
		return true;
	return decision.permissive || decision.allowed & permission;
}

static bool transition_is_allowed(uint32_t from, uint64_t to, uint64_t how)
{
	if (!from)
		return false;
	if (from == to)
		return true;
	if (!sid_is_valid(to))
		return false;
	if (how & KEEL_DOMAIN_EXEC)
		return allows(from, to, "process", "transition") &&
		       allows(to, (uint16_t)how, "file", "entrypoint");
	return allows(from, from, "process", "setcurrent") &&
	       allows(from, to, "process", "dyntransition");
}

static void log_transition(struct keel_transition transition)
{
	struct keel_policy *published = selinux.published;
	uint32_t count = published->transition_count;
	struct keel_transition *record = &published->transitions[count % KEEL_TRANSITIONS_KEPT];

	STORE(&record->sequence, 0);
	__atomic_thread_fence(__ATOMIC_RELEASE);
	*record = transition;
	STORE_RELEASE(&record->sequence, count + 1);
	STORE_RELEASE(&published->transition_count, count + 1);
}

static enum keel_status set_domain(const struct cpu *cpu, const struct space *space, uint32_t from,
				   uint64_t to, uint64_t how)
{
	if (how & KEEL_DOMAIN_EXEC ? selinux_domain(space) || space->asid == KEEL_SPACE_EMPTY
				   : space != cpu->space || how)
		return KEEL_WRONG_SPACE;
	if (!transition_is_allowed(from, to, how))
		return KEEL_FORBIDDEN_TRANSITION;

	STORE(&selinux.published->domains[space->asid], (uint16_t)to);
	if (from != to) {
		log_transition((struct keel_transition){
			.space = space_id(space),
			.how = (uint32_t)how,
			.from = (uint16_t)from,
			.to = (uint16_t)to,
		});
	}
	return KEEL_OK;
}

NOINLINE struct reply selinux_set_domain(struct cpu *cpu, const struct space *space, uint64_t sid,
					 uint64_t how)
{
	bool loaded = selinux_enter();
	uint32_t from = how & KEEL_DOMAIN_BY_KERNEL ? KEEL_SID_KERNEL : selinux_domain(cpu->space);
	enum keel_status status = loaded ? set_domain(cpu, space, from, sid, how) : KEEL_NO_POLICY;

	spin_unlock(&selinux.lock);
	return status == KEEL_OK ? reply_ok(0) : refuse(cpu, status, space_id(space), from, sid);
}
