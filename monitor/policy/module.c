// SPDX-License-Identifier: BSD-3-Clause
/* What installed modules say. Nothing here can widen a decision: see policy_decide(). */
#include "module.h"

/* Looks at every slot, used or not, so that the last module is found as fast as the first. */
struct module *module_find(const struct policy *policy, struct text block)
{
	if (block.length > KEEL_MODULE_NAME_MAX)
		return NULL;

	uint32_t hash = symbol_hash(0, block.at, (uint32_t)block.length);
	struct module *found = NULL;

	for (uint32_t slot = 0; slot < policy->module_slots; slot++) {
		struct module *module = &policy->modules[slot];

		if (module->block_hash == hash && module->installed &&
		    text_equals(block, module->block))
			found = module;
	}
	return found;
}

uint32_t module_type_named(const struct policy *policy, struct text name)
{
	const struct module *module = module_find(policy, text_take(&name, '.'));

	for (uint32_t i = 0; module && module->linked && i < module->image.header.type_count; i++) {
		if (text_equals(name, module_name(module, module_type(module, i)->name)))
			return (uint32_t)module->epoch << 16 |
			       (uint32_t)(module - policy->modules) << 8 | i;
	}
	return 0;
}

uint32_t module_bound(const struct module *module, uint32_t type)
{
	uint32_t bound = module_type(module, type)->bound;

	return bound < KEEL_MODULE_TYPES_MAX ? module_sibling(type, bound)
					     : module->roots[module_index(type)];
}

/* The type under which the base policy's rules know this one. */
static uint32_t stand_in(const struct policy *policy, uint32_t type, bool twin)
{
	const struct module *module = module_of(policy, type);

	return module ? policy->header->templates[module->templates[module_index(type)]][twin]
		      : type;
}

/* Whether a reference in the source's module covers a type. None covers another module's. */
static bool covers(const struct policy *policy, const struct module *module, uint32_t source,
		   uint32_t reference, uint32_t type)
{
	bool local = module_sibling(source, module_index(type)) == type;

	if (reference == KEEL_MODULE_SELF)
		return type == source;
	if (reference >= KEEL_MODULE_IMPORT(0))
		return (local || type <= UINT16_MAX) &&
		       image_has_attribute(policy, stand_in(policy, type, true),
					   module->imports[reference - KEEL_MODULE_IMPORT(0)]);
	if (reference >= KEEL_MODULE_ATTRIBUTE(0))
		return local && module_type(module, type)->attributes &
					BIT(reference - KEEL_MODULE_ATTRIBUTE(0));
	return local && module_index(type) == reference;
}

static uint32_t own_rules_allow(const struct policy *policy, const struct module *module,
				uint32_t source, uint32_t target, uint32_t class)
{
	const struct keel_module_rule *rules = MODULE_TABLE(module, struct keel_module_rule, rules);
	uint64_t attributes = module_type(module, source)->attributes;
	uint32_t subject = module_index(source);
	uint32_t allowed = 0;

	for (;;) {
		for (uint32_t i = module->first_rule[subject]; i < module->first_rule[subject + 1];
		     i++) {
			if (module->classes[rules[i].access] == class &&
			    covers(policy, module, source, rules[i].target, target))
				allowed |= module->permissions[rules[i].access];
		}
		if (!attributes)
			return allowed;
		subject = KEEL_MODULE_ATTRIBUTE((uint32_t)__builtin_ctzll(attributes));
		attributes &= attributes - 1;
	}
}

/* What `granted` and the base policy's rules allow, within its constraints. */
static uint32_t stand_ins_allow(const struct policy *policy, struct parties *parties,
				uint32_t source, uint32_t target, uint32_t class, uint32_t granted)
{
	parties->types[0] = stand_in(policy, source, false);
	parties->types[1] = stand_in(policy, target, target != source);
	granted |= rules_allow(policy, parties->types[0], parties->types[1], class);
	return constraints_allow(policy, parties, class, granted);
}

uint32_t module_allows(const struct policy *policy, struct parties *parties, uint32_t class)
{
	uint32_t source = parties->contexts[0]->type;
	uint32_t target = parties->contexts[1]->type;
	const struct module *module = module_of(policy, source);
	uint32_t allowed = UINT32_MAX;

	/* A module can hide its types from apps, but not from the system that manages them. */
	if (!module) {
		if (!(RECORD(policy, TYPES, source)->flags & TYPE_APP))
			return UINT32_MAX;
		return stand_ins_allow(policy, parties, source, target, class, 0);
	}
	/* A file's type is a source only when it is associated with a file system. */
	if (module->roots[module_index(source)] != policy->domain_bound && target <= UINT16_MAX)
		return UINT32_MAX;

	while (source > UINT16_MAX) {
		const struct module *owner = module_of(policy, target);

		allowed &= stand_ins_allow(policy, parties, source, target, class,
					   own_rules_allow(policy, module, source, target, class));
		source = module_bound(module, source);
		target = owner ? module_bound(owner, target) : target;
	}
	return allowed;
}

uint32_t module_transition(const struct policy *policy, uint32_t source, uint32_t target,
			   uint32_t class, struct text name)
{
	const struct module *module = module_of(policy, source);
	uint32_t unnamed = 0;

	for (uint32_t i = 0; module && class && i < module->image.header.transition_count; i++) {
		const struct keel_module_transition *rule =
			&MODULE_TABLE(module, struct keel_module_transition, transitions)[i];

		if (module->classes[rule->access] != class ||
		    !covers(policy, module, source, rule->source, source) ||
		    !covers(policy, module, source, rule->target, target))
			continue;
		if (!rule->object_name)
			unnamed = unnamed ? unnamed : module_sibling(source, rule->result);
		else if (text_equals(name, module_name(module, rule->object_name)))
			return module_sibling(source, rule->result);
	}
	return unnamed;
}
