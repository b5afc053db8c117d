// SPDX-License-Identifier: BSD-3-Clause
/* Access decisions. A module's types get their bounds' decision, which the module only narrows. */
#include "engine_rules.h"
#include "image.h"
#include "module.h"

/* What the access rules for two types and a class add up to. Ioctls are summed only if wanted. */
struct sum {
	uint32_t allowed;
	uint32_t auditallow;
	uint32_t dontaudit;
	struct decision *drivers;
	struct ioctl_decision *commands;
	uint8_t driver;
};

static void add_drivers(struct decision *decision, const struct image_ioctls *ioctls)
{
	decision->has_ioctls = true;
	if (!ioctls->whole_drivers) {
		decision->drivers[ioctls->driver / 32] |= 1U << ioctls->driver % 32;
		return;
	}
	for (size_t i = 0; i < COUNT_OF(ioctls->bits); i++)
		decision->drivers[i] |= ioctls->bits[i];
}

static void add_commands(struct ioctl_decision *decision, const struct image_ioctls *ioctls,
			 uint8_t driver)
{
	bool applies = ioctls->whole_drivers ? ioctls->bits[driver / 32] >> driver % 32 & 1
					     : ioctls->driver == driver;

	if (!applies || ioctls->kind >= IOCTL_KINDS)
		return;
	decision->used |= 1U << ioctls->kind;
	for (size_t i = 0; i < COUNT_OF(ioctls->bits); i++)
		decision->commands[ioctls->kind][i] |=
			ioctls->whole_drivers ? UINT32_MAX : ioctls->bits[i];
}

static NOINLINE void add_ioctls(const struct policy *policy, uint32_t first, struct sum *sum)
{
	for (uint32_t i = 0; i < IMAGE_LIST_MAX; i++) {
		const struct image_ioctls *ioctls = RECORD(policy, IOCTLS, first + i);

		if (sum->drivers)
			add_drivers(sum->drivers, ioctls);
		if (sum->commands)
			add_commands(sum->commands, ioctls, sum->driver);
		if (!ioctls->more)
			break;
	}
}

/* Most attributes have no rule for the class, and their masks say so without a search. */
static void add_rules(const struct policy *policy, uint32_t source, uint32_t target, uint32_t class,
		      struct sum *sum)
{
	struct numbers sources = image_attributes(policy, source);
	struct numbers targets = image_attributes(policy, target);
	uint64_t class_bit = BIT(class % 64);

	for (const uint32_t *from = sources.at; from < sources.end; from++) {
		if (!(RECORD(policy, TYPES, *from)->source_classes & class_bit))
			continue;
		for (const uint32_t *to = targets.at; to < targets.end; to++) {
			if (!(RECORD(policy, TYPES, *to)->target_classes & class_bit))
				continue;

			const struct image_rule *rule =
				image_rule(policy, rule_key(RULE_ACCESS, *from, *to, class));

			if (!rule)
				continue;
			sum->allowed |= rule->result;
			sum->auditallow |= rule->auditallow;
			sum->dontaudit |= rule->dontaudit;
			if (rule->ioctls)
				add_ioctls(policy, rule->ioctls, sum);
		}
	}
}

uint32_t rules_allow(const struct policy *policy, uint32_t source, uint32_t target, uint32_t class)
{
	struct sum sum = {0};

	add_rules(policy, source, target, class, &sum);
	return sum.allowed;
}

bool parties_to_bounds(const struct policy *policy, struct parties *parties)
{
	uint32_t source = RECORD(policy, TYPES, parties->types[0])->bound;
	uint32_t target = RECORD(policy, TYPES, parties->types[1])->bound;

	if (!source)
		return false;
	parties->types[0] = source;
	parties->types[1] = target ? target : parties->types[1];
	return true;
}

/* As in Linux, a bounded source has no more than its bound has on the target's bound. */
static uint32_t bounds_allow(const struct policy *policy, struct parties *parties, uint32_t class,
			     uint32_t allowed)
{
	for (uint32_t depth = 0; allowed && depth < IMAGE_BOUNDS_DEPTH_MAX; depth++) {
		if (!parties_to_bounds(policy, parties))
			break;
		allowed &= rules_allow(policy, parties->types[0], parties->types[1], class);
		allowed = constraints_allow(policy, parties, class, allowed);
	}
	return allowed;
}

static bool class_exists(const struct policy *policy, uint32_t class)
{
	return class && class <= UINT16_MAX && class < policy->sections[SECTION_CLASSES].count;
}

static bool allows_unknown(const struct policy *policy, uint32_t class)
{
	return !class && policy->header->flags & IMAGE_ALLOW_UNKNOWN;
}

void policy_decide(const struct policy *policy, const struct context *source,
		   const struct context *target, uint32_t class, struct decision *decision)
{
	uint32_t from = policy_system_type(policy, source->type);
	uint32_t to = policy_system_type(policy, target->type);
	struct parties parties = {.contexts = {source, target, source}, .types = {from, to, from}};
	struct sum sum = {.drivers = decision};

	*decision = (struct decision){.auditdeny = UINT32_MAX};
	if (!from || !to)
		return;
	decision->permissive = RECORD(policy, TYPES, source->type)->flags & TYPE_PERMISSIVE;
	if (!class_exists(policy, class)) {
		decision->allowed = allows_unknown(policy, class) ? UINT32_MAX : 0;
		return;
	}

	add_rules(policy, from, to, class, &sum);
	decision->auditallow = sum.auditallow;
	decision->auditdeny = ~sum.dontaudit;
	decision->allowed = constraints_allow(policy, &parties, class, sum.allowed);
	decision->allowed = bounds_allow(policy, &parties, class, decision->allowed);
	if (decision->allowed && (from != source->type || to != target->type))
		decision->allowed &= module_allows(policy, &parties, class);
}

void policy_decide_ioctls(const struct policy *policy, const struct context *source,
			  const struct context *target, uint32_t class, uint8_t driver,
			  struct ioctl_decision *decision)
{
	uint32_t from = policy_system_type(policy, source->type);
	uint32_t to = policy_system_type(policy, target->type);
	struct sum sum = {.commands = decision, .driver = driver};

	*decision = (struct ioctl_decision){0};
	if (!from || !to)
		return;
	if (class_exists(policy, class))
		add_rules(policy, from, to, class, &sum);
	else if (allows_unknown(policy, class))
		__builtin_memset(decision->commands[IOCTL_ALLOWED], 0xff,
				 sizeof(decision->commands[IOCTL_ALLOWED]));
}

uint32_t policy_system_type(const struct policy *policy, uint32_t type)
{
	if (LIKELY(type <= UINT16_MAX))
		return RECORD(policy, TYPES, type)->flags & TYPE_USABLE ? type : 0;

	const struct module *module = module_of(policy, type);

	return module ? module->roots[module_index(type)] : 0;
}

bool policy_is_bounded(const struct policy *policy, const struct context *old,
		       const struct context *new)
{
	uint32_t type = policy_system_type(policy, new->type) ? new->type : 0;

	for (uint32_t i = 0; type && i <= KEEL_MODULE_DEPTH_MAX + IMAGE_BOUNDS_DEPTH_MAX; i++) {
		const struct module *module = module_of(policy, type);

		if (type == old->type)
			return true;
		type = module ? module_bound(module, type) : RECORD(policy, TYPES, type)->bound;
	}
	return false;
}
