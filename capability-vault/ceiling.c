// SPDX-License-Identifier: BSD-3-Clause
/* Neither a permissive domain nor a policy that allows the unknown gains anything here. */
#include "ceiling.h"

#include "state.h"

#define NAME(text) text, sizeof(text) - 1

uint32_t space_domain(const struct space *space)
{
	return selinux_domain(space);
}

uint32_t ceiling_generation(void)
{
	return LOAD(&selinux.published->generation);
}

/* Takes the policy's lock. NULL unless the SID is valid in a policy that is in force. */
static const struct context *enter_with(uint32_t sid)
{
	return selinux_enter() && sid_is_valid(sid) ? sid_context(sid) : NULL;
}

bool domain_may_manage(uint32_t domain)
{
	const struct context *context = enter_with(domain);
	const struct policy *policy = &selinux.policy;
	struct decision decision = {0};

	if (context) {
		uint32_t class = policy_class(policy, NAME("binder"));

		policy_decide(policy, context, context, class, &decision);
		decision.allowed &= policy_permission(policy, class, NAME("set_context_mgr"));
	}
	spin_unlock(&selinux.lock);
	return decision.allowed;
}

/* A module's type stands here as its bound. */
static struct context system_context(uint32_t sid)
{
	struct context context = *sid_context(sid);

	context.type = policy_system_type(&selinux.policy, context.type);
	return context;
}

uint32_t ceiling_of(uint32_t domain, uint32_t label)
{
	uint32_t class = enter_with(domain) && sid_is_valid(label)
				 ? policy_class(&selinux.policy, NAME("binder_rights"))
				 : 0;
	struct decision decision = {0};

	if (class) {
		struct context holder = system_context(domain);
		struct context service = system_context(label);

		policy_decide(&selinux.policy, &holder, &service, class, &decision);
	}
	spin_unlock(&selinux.lock);
	return decision.allowed;
}

/* Each app has its own categories. A domain with none is an app by itself. */
static bool has_categories(const struct context *context)
{
	static const struct level none;

	return context && __builtin_memcmp(context->range.low.categories, none.categories,
					   sizeof(none.categories)) != 0;
}

bool domains_share_app(uint32_t one, uint32_t other)
{
	const struct context *context = enter_with(one);
	bool same = has_categories(context) && sid_is_valid(other) &&
		    __builtin_memcmp(&context->range.low, &sid_context(other)->range.low,
				     sizeof(struct level)) == 0;

	spin_unlock(&selinux.lock);
	return same || one == other;
}

uint32_t domain_app(uint32_t domain)
{
	const struct context *context = enter_with(domain);
	uint32_t app = domain;

	if (has_categories(context))
		app = symbol_hash(0, (const char *)&context->range.low, sizeof(struct level)) |
		      1U << 31;
	spin_unlock(&selinux.lock);
	return app;
}
