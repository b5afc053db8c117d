/* SPDX-License-Identifier: BSD-3-Clause */
/* Any policy, and any table of SIDs, for the code that only asks them. */
#ifndef SELINUX_ANSWERS_H
#define SELINUX_ANSWERS_H

#include "world.h"

#define SIDS 4

static struct context contexts[SIDS]; /* each has its SID as its user */
static uint8_t valid_sids;

/* Functions of which nothing is known but that they are functions. A name is its first letter. */
uint16_t __CPROVER_uninterpreted_class(char name);
uint32_t __CPROVER_uninterpreted_permission(uint32_t class, char name);
uint32_t __CPROVER_uninterpreted_allowed(uint16_t source, uint16_t target, uint32_t class);
uint8_t __CPROVER_uninterpreted_permissive(uint16_t source);

bool sid_is_valid(uint64_t sid)
{
	prove_locked();
	return sid < SIDS && valid_sids >> sid & 1;
}

const struct context *sid_context(uint64_t sid)
{
	prove_locked();
	return sid < SIDS ? &contexts[sid] : NULL;
}

static void prove_context(const struct context *context)
{
	prove_locked();
	prove_readable(context, sizeof(*context));
}

struct reply sid_of_context(const struct cpu *cpu, const struct context *context)
{
	prove_context(context);
	return ANY_BOOL() ? reply_ok(any_in(0, SIDS)) : reply_with(KEEL_NO_SID_LEFT);
}

uint32_t policy_class(const struct policy *policy, const char *name, size_t length)
{
	prove_readable(name, length);
	return __CPROVER_uninterpreted_class(*name);
}

uint32_t policy_permission(const struct policy *policy, uint32_t class, const char *name,
			   size_t length)
{
	prove_readable(name, length);
	return __CPROVER_uninterpreted_permission(class, *name);
}

void policy_decide(const struct policy *policy, const struct context *source,
		   const struct context *target, uint32_t class, struct decision *decision)
{
	prove_locked();
	*decision = ANY(struct decision);
	decision->has_ioctls = ANY_BOOL();
	decision->allowed = __CPROVER_uninterpreted_allowed(source->user, target->user, class);
	decision->permissive = __CPROVER_uninterpreted_permissive(source->user) != 0;
}

void policy_decide_ioctls(const struct policy *policy, const struct context *source,
			  const struct context *target, uint32_t class, uint8_t driver,
			  struct ioctl_decision *decision)
{
	*decision = ANY(struct ioctl_decision);
}

bool policy_is_bounded(const struct policy *policy, const struct context *old,
		       const struct context *new)
{
	prove_context(old);
	prove_context(new);
	return ANY_BOOL();
}

bool context_with_range(const struct policy *policy, const struct context *context,
			const struct context *donor, struct context *result)
{
	*result = ANY(struct context);
	return policy_is_bounded(policy, context, donor);
}

bool policy_new_context(const struct policy *policy, enum rule_kind kind,
			const struct context *source, const struct context *target, uint32_t class,
			const char *name, size_t length, struct context *result)
{
	PROVE(name == store.text && length <= sizeof(store.text), "a name lies in its buffer");
	return context_with_range(policy, source, target, result);
}

bool policy_name_matters(const struct policy *policy, const struct context *source,
			 const struct context *target, uint32_t class)
{
	return policy_is_bounded(policy, source, target);
}

bool policy_may_relabel(const struct policy *policy, const struct context *old,
			const struct context *new, const struct context *task, uint32_t class)
{
	prove_context(task);
	return policy_is_bounded(policy, old, new);
}

uint32_t policy_system_type(const struct policy *policy, uint32_t type)
{
	return ANY(uint16_t);
}

static void start_answers(void)
{
	start_selinux();
	HAVOC(contexts);
	for (uint16_t sid = 0; sid < SIDS; sid++)
		contexts[sid].user = sid;
	valid_sids = ANY(uint8_t);
}

#endif
