// SPDX-License-Identifier: BSD-3-Clause
/* Classes, with their permissions, defaults and constraints. */
#include "compiler.h"

#define NAMES_SHOWN 8
#define BAD_CONSTRAINT "compile the policy again from its source"

_Static_assert(DEFAULT_TARGET == DEFAULT_FROM_TARGET && DEFAULT_GLBLUB == RANGE_OVERLAP,
	       "defaults keep libsepol's numbers");

static const struct {
	const char *word;
	uint8_t outcomes;
} operators[] = {
	[CEXPR_EQ] = {"eq", OUTCOME_SAME},
	[CEXPR_NEQ] = {"neq", OUTCOME_APART | OUTCOME_ABOVE | OUTCOME_BELOW},
	[CEXPR_DOM] = {"dom", OUTCOME_SAME | OUTCOME_ABOVE},
	[CEXPR_DOMBY] = {"domby", OUTCOME_SAME | OUTCOME_BELOW},
	[CEXPR_INCOMP] = {"incomp", OUTCOME_APART},
};

static const struct {
	uint32_t attr;
	struct image_term term;
} operands[] = {
	{CEXPR_USER, {.kind = TERM_USER, .left = 0, .right = 1}},
	{CEXPR_ROLE, {.kind = TERM_ROLE, .left = 0, .right = 1}},
	{CEXPR_TYPE, {.kind = TERM_TYPE, .left = 0, .right = 1}},
	{CEXPR_L1L2, {.kind = TERM_LEVEL, .left = 0, .right = 1}},
	{CEXPR_L1H2, {.kind = TERM_LEVEL, .left = 0, .right = 1 | TERM_HIGH}},
	{CEXPR_H1L2, {.kind = TERM_LEVEL, .left = 0 | TERM_HIGH, .right = 1}},
	{CEXPR_H1H2, {.kind = TERM_LEVEL, .left = 0 | TERM_HIGH, .right = 1 | TERM_HIGH}},
	{CEXPR_L1H1, {.kind = TERM_LEVEL, .left = 0, .right = 0 | TERM_HIGH}},
	{CEXPR_L2H2, {.kind = TERM_LEVEL, .left = 1, .right = 1 | TERM_HIGH}},
};

static int symbol_table(uint8_t kind)
{
	if (kind == TERM_TYPE)
		return SYM_TYPES;
	return kind == TERM_USER ? SYM_USERS : SYM_ROLES;
}

static struct image_term convert_comparison(struct builder *builder, const policydb_t *policy,
					    const constraint_expr_t *expr)
{
	bool by_name = expr->expr_type == CEXPR_NAMES;
	bool ordered = expr->op > CEXPR_NEQ;
	uint32_t party = by_name ? expr->attr & (CEXPR_TARGET | CEXPR_XTARGET) : 0;
	struct image_term term = {.kind = TERM_NOT};

	for (size_t i = 0; i < COUNT_OF(operands); i++) {
		if (operands[i].attr == (expr->attr & ~party))
			term = operands[i].term;
	}
	if (term.kind == TERM_NOT || !expr->op || expr->op >= COUNT_OF(operators) ||
	    (by_name && (ordered || term.kind == TERM_LEVEL)) ||
	    (ordered && term.kind != TERM_LEVEL && term.kind != TERM_ROLE))
		fail(BAD_CONSTRAINT, "unknown comparison in a constraint: operator %u on %#x",
		     expr->op, expr->attr);

	term.outcomes = operators[expr->op].outcomes;
	if (by_name) {
		term.left = party & CEXPR_TARGET ? 1 : party ? 2 : 0;
		term.right = TERM_IN_SET;
		term.set =
			add_set(builder, &expr->names,
				policy->symtab[symbol_table(term.kind)].nprim + SUPPLIED_TYPES_MAX);
	} else if (ordered && term.kind == TERM_ROLE) {
		term.right |= TERM_DOMINANCE;
	}
	return term;
}

static char *describe_operand(uint8_t kind, uint8_t operand)
{
	static const char letters[] = {
		[TERM_USER] = 'u', [TERM_ROLE] = 'r', [TERM_TYPE] = 't', [TERM_LEVEL] = 'l'};

	return format("%c%d", operand & TERM_HIGH ? 'h' : letters[kind], (operand & 3) + 1);
}

static const char *describe_names(const policydb_t *policy, const constraint_expr_t *expr,
				  uint8_t kind)
{
	/* From format 29 on, the attributes that the source named are kept beside their members. */
	bool as_written = expr->type_names && !ebitmap_is_empty(&expr->type_names->types);
	const ebitmap_t *members = as_written ? &expr->type_names->types : &expr->names;
	int table = symbol_table(kind);
	const char *text = "";
	unsigned int count = 0;
	ebitmap_node_t *node;
	unsigned int bit;

	ebitmap_for_each_positive_bit(members, node, bit) {
		const char *name = bit < policy->symtab[table].nprim
					   ? policy->sym_val_to_name[table][bit]
					   : NULL;

		if (!name || is_template(name))
			continue;
		if (count++ == NAMES_SHOWN)
			return format("(%s ...)", text);
		text = format("%s%s%s", text, *text ? " " : "", name);
	}
	return count == 1 ? text : format("(%s)", text);
}

static const char *describe_comparison(const policydb_t *policy, const constraint_expr_t *expr,
				       struct image_term term)
{
	return format("(%s %s %s)", operators[expr->op].word,
		      describe_operand(term.kind, term.left),
		      term.right & TERM_IN_SET ? describe_names(policy, expr, term.kind)
					       : describe_operand(term.kind, term.right));
}

static void add_constraint(struct builder *builder, const policydb_t *policy,
			   const constraint_node_t *constraint)
{
	struct image_span terms = {COUNT(builder, TERMS), 0};
	const char *stack[CEXPR_MAXDEPTH]; /* the expression as CIL, for --why */
	size_t depth = 0;

	for (const constraint_expr_t *expr = constraint->expr; expr; expr = expr->next) {
		uint32_t type = expr->expr_type;
		struct image_term term = {.kind = TERM_NOT};

		check_limit(++terms.count, IMAGE_TERMS_MAX, "terms in one constraint");
		if (type == CEXPR_NOT && depth >= 1) {
			stack[depth - 1] = format("(not %s)", stack[depth - 1]);
		} else if ((type == CEXPR_AND || type == CEXPR_OR) && depth >= 2) {
			term.kind = type == CEXPR_AND ? TERM_AND : TERM_OR;
			depth--;
			stack[depth - 1] = format("(%s %s %s)", type == CEXPR_AND ? "and" : "or",
						  stack[depth - 1], stack[depth]);
		} else if ((type == CEXPR_ATTR || type == CEXPR_NAMES) && depth < CEXPR_MAXDEPTH) {
			term = convert_comparison(builder, policy, expr);
			stack[depth++] = describe_comparison(policy, expr, term);
		} else {
			fail(BAD_CONSTRAINT, "a constraint is malformed");
		}
		*APPEND(builder, TERMS) = term;
	}
	if (depth != 1)
		fail(BAD_CONSTRAINT, "a constraint is malformed");
	*APPEND(builder, CONSTRAINTS) = (struct image_constraint){
		constraint->permissions, add_note(builder, stack[0]), terms};
}

static struct image_span add_constraints(struct builder *builder, const policydb_t *policy,
					 const constraint_node_t *list)
{
	struct image_span span = {COUNT(builder, CONSTRAINTS), 0};

	for (; list; list = list->next) {
		check_limit(++span.count, IMAGE_LIST_MAX, "constraints on one class");
		add_constraint(builder, policy, list);
	}
	return span;
}

static void add_permissions(struct builder *builder, uint32_t class, const symtab_t *permissions)
{
	FOR_EACH_ENTRY(entry, permissions->table) {
		uint32_t index = ((const perm_datum_t *)entry->datum)->s.value - 1;

		check_limit((size_t)index + 1, 32, "permissions in one class");
		add_symbol(builder, SYMBOL_PERMISSION + class, entry->key, 1U << index);
	}
}

/* Linux goes by the name too. */
static bool is_socket(const char *name)
{
	size_t length = strlen(name);

	return length >= strlen("socket") && !strcmp(name + length - strlen("socket"), "socket");
}

void add_classes(struct builder *builder, const policydb_t *policy)
{
	check_limit(policy->p_classes.nprim, UINT16_MAX, "classes");
	FOR_EACH_ENTRY(entry, policy->p_classes.table) {
		const class_datum_t *class = entry->datum;
		uint32_t value = class->s.value;
		bool is_process = value == policy->process_class;
		struct image_class *record = AT(builder, CLASSES, value);

		add_symbol(builder, SYMBOL_CLASS, entry->key, value);
		add_permissions(builder, value, &class->permissions);
		if (class->comdatum)
			add_permissions(builder, value, &class->comdatum->permissions);
		record->constraints = add_constraints(builder, policy, class->constraints);
		record->validations = add_constraints(builder, policy, class->validatetrans);
		record->role_changes = is_process ? policy->process_trans_dyntrans : 0;
		record->like_process = is_process || is_socket(entry->key);
		record->default_user = (uint8_t) class->default_user;
		record->default_role = (uint8_t) class->default_role;
		record->default_type = (uint8_t) class->default_type;
		record->default_range = (uint8_t) class->default_range;
	}
}
