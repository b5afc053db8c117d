// SPDX-License-Identifier: BSD-3-Clause
/* What engine.py needs beyond the engine's own functions. No decision is made here. */
#include "engine_rules.h"
#include "image.h"

#define FAULT_MEANING(name, meaning) meaning,

/* engine.py has these in the same order. */
enum cause {
	CAUSE_NO_RULE,
	CAUSE_BOOLEAN,
	CAUSE_CONSTRAINT,
	CAUSE_ROLE,
	CAUSE_MODULE,
};

/* `note` is an offset in NOTES, and `bound` the name of the type whose denial this is, or "". */
typedef void report_cause(enum cause cause, uint32_t note, const char *bound);

const size_t inspect_policy_size = sizeof(struct policy);
const size_t inspect_module_size = sizeof(struct module);
const size_t inspect_context_size = sizeof(struct context);

const char *inspect_fault(enum policy_fault fault)
{
	static const char *const meanings[] = {POLICY_FAULTS(FAULT_MEANING)};

	return meanings[fault];
}

const char *inspect_permission(const struct policy *policy, uint32_t class, uint32_t permission)
{
	for (uint32_t i = 0; i < policy->sections[SECTION_SYMBOLS].count; i++) {
		const struct image_symbol *symbol = RECORD(policy, SYMBOLS, i);

		if (symbol->space == SYMBOL_PERMISSION + class && symbol->value == permission)
			return image_name(policy, symbol->name);
	}
	return NULL;
}

struct question {
	const struct policy *policy;
	struct parties parties;
	uint32_t class;
	uint32_t permission;
	report_cause *report;
	const char *bound;
};

static bool explain_rules(struct question *q)
{
	const struct policy *policy = q->policy;
	bool dormant = false;

	if (rules_allow(policy, q->parties.types[0], q->parties.types[1], q->class) & q->permission)
		return false;
	for (uint32_t i = 0; i < policy->sections[SECTION_DORMANT].count; i++) {
		const struct image_dormant *rule = RECORD(policy, DORMANT, i);

		if (rule->key >> 32 == q->class && rule->permissions & q->permission &&
		    image_has_attribute(policy, q->parties.types[0], (uint16_t)(rule->key >> 16)) &&
		    image_has_attribute(policy, q->parties.types[1], (uint16_t)rule->key)) {
			q->report(CAUSE_BOOLEAN, rule->note, q->bound);
			dormant = true;
		}
	}
	if (!dormant)
		q->report(CAUSE_NO_RULE, 0, q->bound);
	return true;
}

static bool explain_constraints(struct question *q)
{
	struct image_span span = RECORD(q->policy, CLASSES, q->class)->constraints;
	bool constrained = false;

	if (constraints_allow(q->policy, &q->parties, q->class, q->permission))
		return false;
	for (uint32_t i = 0; i < at_most(span.count, IMAGE_LIST_MAX); i++) {
		const struct image_constraint *constraint =
			RECORD(q->policy, CONSTRAINTS, span.first + i);

		if (constraint->permissions & q->permission &&
		    !constraint_holds(q->policy, constraint, &q->parties)) {
			q->report(CAUSE_CONSTRAINT, constraint->note, q->bound);
			constrained = true;
		}
	}
	if (!constrained)
		q->report(CAUSE_ROLE, 0, q->bound);
	return true;
}

/* Takes policy_decide()'s steps for a permission that it denied, and reports the first to deny. */
void inspect_denial(const struct policy *policy, const struct context *source,
		    const struct context *target, uint32_t class, uint32_t permission,
		    report_cause *report)
{
	uint32_t from = policy_system_type(policy, source->type);
	uint32_t to = policy_system_type(policy, target->type);
	struct question q = {
		.policy = policy,
		.parties = {.contexts = {source, target, source}, .types = {from, to, from}},
		.class = class,
		.permission = permission,
		.report = report,
		.bound = "",
	};

	for (uint32_t depth = 0; depth <= IMAGE_BOUNDS_DEPTH_MAX; depth++) {
		if (q.parties.types[0] != source->type)
			q.bound =
				image_name(policy, RECORD(policy, TYPES, q.parties.types[0])->name);
		if (explain_rules(&q) || explain_constraints(&q))
			return;
		if (!parties_to_bounds(policy, &q.parties))
			break;
	}
	report(CAUSE_MODULE, 0, "");
}
