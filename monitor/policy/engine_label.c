// SPDX-License-Identifier: BSD-3-Clause
/* The contexts of new objects and processes. Rules are looked up for a module type's bound. */
#include "image.h"
#include "module.h"

/* The transition in question. `from` and `to` are the system types of the source and target. */
struct event {
	enum rule_kind kind;
	const struct context *source;
	const struct context *target;
	uint32_t from;
	uint32_t to;
	uint32_t class;
	const struct image_class *defaults;
	struct text name;
};

static const struct image_rule *find(const struct policy *policy, const struct event *event,
				     uint32_t kind)
{
	return image_rule(policy, rule_key(kind, event->from, event->to, event->class));
}

static bool takes_from_source(const struct event *event, uint8_t choice)
{
	return choice == DEFAULT_FROM_SOURCE ||
	       (choice != DEFAULT_FROM_TARGET && event->defaults->like_process);
}

static uint16_t new_user(const struct event *event)
{
	if (event->kind == RULE_MEMBER || event->defaults->default_user == DEFAULT_FROM_TARGET)
		return event->target->user;
	return event->source->user;
}

static uint16_t new_role(const struct policy *policy, const struct event *event)
{
	const struct image_rule *rule =
		image_rule(policy, rule_key(RULE_ROLE_TRANSITION, event->source->role, event->to,
					    event->class));

	if (rule && event->kind == RULE_TRANSITION)
		return (uint16_t)rule->result;
	if (takes_from_source(event, event->defaults->default_role))
		return event->source->role;
	return event->defaults->default_role == DEFAULT_FROM_TARGET ? event->target->role
								    : OBJECT_ROLE;
}

static uint32_t new_type(const struct policy *policy, const struct event *event)
{
	bool transition = event->kind == RULE_TRANSITION;
	uint32_t named =
		image_symbol(policy, SYMBOL_OBJECT_NAME, event->name.at, event->name.length);
	const struct image_rule *rule = named && transition ? find(policy, event, named) : NULL;
	uint32_t type = takes_from_source(event, event->defaults->default_type)
				? event->source->type
				: event->target->type;

	if (!rule)
		rule = find(policy, event, event->kind);
	if (rule)
		type = (uint16_t)rule->result;
	if (!transition)
		return type;

	/* A module may only choose among its types that have the base policy's answer as bound. */
	uint32_t own = module_transition(policy, event->source->type, event->target->type,
					 event->class, event->name);

	if (own && policy_system_type(policy, own) == policy_system_type(policy, type))
		return own;
	return type;
}

/* Ranges that do not meet come out with low above high, which no valid context has. */
static void overlap(const struct level_range *a, const struct level_range *b,
		    struct level_range *range)
{
	range->low.sensitivity = (a->low.sensitivity > b->low.sensitivity ? a : b)->low.sensitivity;
	range->high.sensitivity =
		(a->high.sensitivity < b->high.sensitivity ? a : b)->high.sensitivity;
	for (size_t i = 0; i < COUNT_OF(range->low.categories); i++) {
		range->low.categories[i] = a->low.categories[i] & b->low.categories[i];
		range->high.categories[i] = a->high.categories[i] & b->high.categories[i];
	}
}

static void new_range(const struct policy *policy, const struct event *event,
		      struct level_range *range)
{
	bool transition = event->kind == RULE_TRANSITION;
	const struct image_rule *rule =
		transition ? find(policy, event, RULE_RANGE_TRANSITION) : NULL;
	uint8_t choice = transition ? event->defaults->default_range : RANGE_NONE;

	if (choice == RANGE_NONE && event->defaults->like_process && event->kind != RULE_MEMBER)
		choice = RANGE_SOURCE;

	const struct level_range *donor =
		choice < RANGE_TARGET_LOW ? &event->source->range : &event->target->range;

	if (rule)
		*range = *RECORD(policy, RANGES, rule->result);
	else if (choice == RANGE_OVERLAP)
		overlap(&event->source->range, &event->target->range, range);
	else if (choice == RANGE_SOURCE || choice == RANGE_TARGET)
		*range = *donor;
	else if (choice == RANGE_SOURCE_HIGH || choice == RANGE_TARGET_HIGH)
		range->low = range->high = donor->high;
	else
		range->low = range->high = donor->low;
}

bool policy_new_context(const struct policy *policy, enum rule_kind kind,
			const struct context *source, const struct context *target, uint32_t class,
			const char *name, size_t length, struct context *result)
{
	struct event event = {
		.kind = kind,
		.source = source,
		.target = target,
		.from = policy_system_type(policy, source->type),
		.to = policy_system_type(policy, target->type),
		.class = class,
		.defaults = RECORD(policy, CLASSES, class),
		.name = {name, length},
	};

	if (!event.from || !event.to || class > UINT16_MAX || kind < RULE_TRANSITION ||
	    kind > RULE_CHANGE) {
		*result = (struct context){0};
		return false;
	}
	result->user = new_user(&event);
	result->role = new_role(policy, &event);
	result->type = new_type(policy, &event);
	new_range(policy, &event, &result->range);
	return context_is_valid(policy, result);
}

bool policy_name_matters(const struct policy *policy, const struct context *source,
			 const struct context *target, uint32_t class)
{
	const struct module *module = module_of(policy, source->type);

	return (module && module->names_objects) ||
	       image_rule(policy, rule_key(RULE_HAS_NAMED, policy_system_type(policy, source->type),
					   policy_system_type(policy, target->type), class));
}
