// SPDX-License-Identifier: BSD-3-Clause
/* Constraints, MLS ones included, and validatetrans. */
#include "engine_rules.h"
#include "image.h"
#include "level.h"

static uint32_t party_of(uint8_t operand)
{
	return at_most(operand & 3U, 2);
}

static const struct level *level_of(const struct parties *parties, uint32_t operand)
{
	const struct level_range *range = &parties->contexts[operand & 1]->range;

	return operand & TERM_HIGH ? &range->high : &range->low;
}

/* Levels are wide, and most of a class's constraints compare the same two. */
static uint32_t compare_levels(struct parties *parties, uint32_t left, uint32_t right)
{
	uint32_t shift = 4 * ((left & (1 | TERM_HIGH)) | (right & (1 | TERM_HIGH)) << 1);

	if (!(parties->level_outcomes >> shift & 0xf))
		parties->level_outcomes |=
			(uint64_t)level_compare(level_of(parties, left), level_of(parties, right))
			<< shift;
	return parties->level_outcomes >> shift & 0xf;
}

static uint32_t value_of(const struct parties *parties, uint8_t kind, uint8_t operand)
{
	const struct context *context = parties->contexts[party_of(operand)];

	if (kind == TERM_TYPE)
		return parties->types[party_of(operand)];
	return kind == TERM_USER ? context->user : context->role;
}

static bool role_dominates(const struct policy *policy, uint32_t a, uint32_t b)
{
	return image_set_holds(policy, RECORD(policy, ROLES, a)->dominated, b);
}

static uint32_t compare(const struct policy *policy, const struct image_term *term,
			struct parties *parties)
{
	if (term->kind == TERM_LEVEL)
		return compare_levels(parties, term->left, term->right);

	uint32_t left = value_of(parties, term->kind, term->left);

	if (term->right & TERM_IN_SET)
		return image_set_holds(policy, term->set, left) ? OUTCOME_SAME : OUTCOME_APART;

	uint32_t right = value_of(parties, term->kind, term->right);

	if (term->right & TERM_DOMINANCE)
		return outcome_of(role_dominates(policy, left, right),
				  role_dominates(policy, right, left));
	return left == right ? OUTCOME_SAME : OUTCOME_APART;
}

bool constraint_holds(const struct policy *policy, const struct image_constraint *constraint,
		      struct parties *parties)
{
	uint64_t stack = 0; /* of bits, so that no expression can overrun it */

	for (uint32_t i = 0; i < at_most(constraint->terms.count, IMAGE_TERMS_MAX); i++) {
		const struct image_term *term = RECORD(policy, TERMS, constraint->terms.first + i);

		if (term->kind == TERM_NOT)
			stack ^= 1;
		else if (term->kind == TERM_AND)
			stack = stack >> 1 & (stack | ~UINT64_C(1));
		else if (term->kind == TERM_OR)
			stack = stack >> 1 | (stack & 1);
		else
			stack = stack << 1 | !!(compare(policy, term, parties) & term->outcomes);
	}
	return stack & 1;
}

uint32_t constraints_allow(const struct policy *policy, struct parties *parties, uint32_t class,
			   uint32_t allowed)
{
	const struct image_class *record = RECORD(policy, CLASSES, class);
	uint32_t from = parties->contexts[0]->role;
	uint32_t to = parties->contexts[1]->role;

	for (uint32_t i = 0; allowed && i < at_most(record->constraints.count, IMAGE_LIST_MAX);
	     i++) {
		const struct image_constraint *constraint =
			RECORD(policy, CONSTRAINTS, record->constraints.first + i);

		if (allowed & constraint->permissions &&
		    !constraint_holds(policy, constraint, parties))
			allowed &= ~constraint->permissions;
	}
	if (allowed & record->role_changes && from != to &&
	    !image_rule(policy, rule_key(RULE_ROLE_ALLOW, from, to, 0)))
		allowed &= ~record->role_changes;
	return allowed;
}

bool policy_may_relabel(const struct policy *policy, const struct context *old,
			const struct context *new, const struct context *task, uint32_t class)
{
	struct image_span validations = RECORD(policy, CLASSES, class)->validations;
	struct parties parties = {.contexts = {old, new, task}};

	for (size_t i = 0; i < COUNT_OF(parties.types); i++) {
		parties.types[i] = policy_system_type(policy, parties.contexts[i]->type);
		if (!parties.types[i])
			return false;
	}
	for (uint32_t i = 0; i < at_most(validations.count, IMAGE_LIST_MAX); i++) {
		if (!constraint_holds(policy, RECORD(policy, CONSTRAINTS, validations.first + i),
				      &parties))
			return false;
	}
	return true;
}
