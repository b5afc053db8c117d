// SPDX-License-Identifier: BSD-3-Clause
/* Every kind of rule, in one table. Conditional rules go in as the booleans stand. */
#include "compiler.h"

#define UNKNOWN_RULE "remove it; docs/policy-image.md lists the rules that Keel knows"

/* One of libsepol's rules. Those with the same key become one of the image's. */
struct part {
	struct image_rule rule;
	struct image_ioctls ioctls; /* if rule.ioctls */
	size_t order;
};

static struct part *new_part(struct buffer *parts, uint64_t key, uint32_t result)
{
	size_t order = parts->size / sizeof(struct part);
	struct part *part = buffer_at(parts, order, sizeof(*part));

	part->rule = (struct image_rule){.key = key, .result = result};
	part->order = order;
	return part;
}

static uint64_t key_of(enum rule_kind kind, const avtab_key_t *key)
{
	return rule_key(kind, key->source_type, key->target_type, key->target_class);
}

static void collect_ioctls(struct buffer *parts, const struct avtab_node *node,
			   enum ioctl_kind kind)
{
	const avtab_extended_perms_t *xperms = node->datum.xperms;
	struct part *part = new_part(parts, key_of(RULE_ACCESS, &node->key), 0);

	if (xperms->specified != AVTAB_XPERMS_IOCTLFUNCTION &&
	    xperms->specified != AVTAB_XPERMS_IOCTLDRIVER)
		fail(UNKNOWN_RULE, "unknown kind of extended permission: %u", xperms->specified);
	part->rule.ioctls = true;
	part->ioctls.kind = (uint8_t)kind;
	part->ioctls.whole_drivers = xperms->specified == AVTAB_XPERMS_IOCTLDRIVER;
	part->ioctls.driver = xperms->driver;
	memcpy(part->ioctls.bits, xperms->perms, sizeof(part->ioctls.bits));
}

static void collect_node(struct buffer *parts, const struct avtab_node *node)
{
	const avtab_key_t *key = &node->key;
	uint32_t data = node->datum.data;

	switch (key->specified & ~AVTAB_ENABLED) {
	case AVTAB_ALLOWED:
		new_part(parts, key_of(RULE_ACCESS, key), data);
		break;
	case AVTAB_AUDITALLOW:
		new_part(parts, key_of(RULE_ACCESS, key), 0)->rule.auditallow = data;
		break;
	case AVTAB_AUDITDENY:
		new_part(parts, key_of(RULE_ACCESS, key), 0)->rule.dontaudit = ~data;
		break;
	case AVTAB_TRANSITION:
		new_part(parts, key_of(RULE_TRANSITION, key), data);
		break;
	case AVTAB_MEMBER:
		new_part(parts, key_of(RULE_MEMBER, key), data);
		break;
	case AVTAB_CHANGE:
		new_part(parts, key_of(RULE_CHANGE, key), data);
		break;
	case AVTAB_XPERMS_ALLOWED:
		collect_ioctls(parts, node, IOCTL_ALLOWED);
		break;
	case AVTAB_XPERMS_AUDITALLOW:
		collect_ioctls(parts, node, IOCTL_AUDITALLOW);
		break;
	case AVTAB_XPERMS_DONTAUDIT:
		collect_ioctls(parts, node, IOCTL_DONTAUDIT);
		break;
	default:
		fail(UNKNOWN_RULE, "unknown kind of rule: %#x", key->specified);
	}
}

static const char *describe_condition(const policydb_t *policy, const cond_expr_t *expr)
{
	static const char *const words[] = {[COND_OR] = "or",
					    [COND_AND] = "and",
					    [COND_XOR] = "xor",
					    [COND_EQ] = "eq",
					    [COND_NEQ] = "neq"};
	const char *stack[COND_EXPR_MAXDEPTH];
	size_t depth = 0;

	for (; expr; expr = expr->next) {
		uint32_t type = expr->expr_type;

		if (type == COND_BOOL && depth < COND_EXPR_MAXDEPTH &&
		    expr->boolean - 1 < policy->p_bools.nprim) {
			stack[depth++] = policy->p_bool_val_to_name[expr->boolean - 1];
		} else if (type == COND_NOT && depth >= 1) {
			stack[depth - 1] = format("(not %s)", stack[depth - 1]);
		} else if (type >= COND_OR && type <= COND_NEQ && depth >= 2) {
			depth--;
			stack[depth - 1] =
				format("(%s %s %s)", words[type], stack[depth - 1], stack[depth]);
		} else {
			break;
		}
	}
	if (expr || depth != 1)
		fail("compile the policy again from its source", "a condition is malformed");
	return stack[0];
}

static void collect_branch(struct builder *builder, struct buffer *parts,
			   const cond_av_list_t *branch, const char *condition)
{
	uint32_t note = add_note(builder, condition);

	for (; branch; branch = branch->next) {
		const struct avtab_node *node = branch->node;

		if (node->key.specified & AVTAB_ENABLED)
			collect_node(parts, node);
		else if (node->key.specified == AVTAB_ALLOWED)
			*APPEND(builder, DORMANT) = (struct image_dormant){
				key_of(RULE_ACCESS, &node->key), node->datum.data, note};
	}
}

static void collect_type_rules(struct builder *builder, struct buffer *parts,
			       const policydb_t *policy)
{
	for (uint32_t slot = 0; slot < policy->te_avtab.nslot; slot++) {
		for (avtab_ptr_t node = policy->te_avtab.htable[slot]; node; node = node->next)
			collect_node(parts, node);
	}
	for (const cond_node_t *node = policy->cond_list; node; node = node->next) {
		const char *condition = describe_condition(policy, node->expr);

		collect_branch(builder, parts, node->true_list, format("%s is true", condition));
		collect_branch(builder, parts, node->false_list, format("%s is false", condition));
	}
}

/* Each object name is a kind of rule. */
static uint32_t kind_of_name(struct builder *builder, symtab_t *known, char *name)
{
	symtab_datum_t *kind = hashtab_search(known->table, name);

	if (!kind) {
		kind = buffer_at(&(struct buffer){0}, 0, sizeof(*kind));
		kind->value = RULE_NAMED + known->nprim++;
		check_limit(known->nprim, UINT16_MAX - RULE_NAMED, "object names in transitions");
		add_symbol(builder, SYMBOL_OBJECT_NAME, name, kind->value);
		if (hashtab_insert(known->table, name, kind) != 0)
			fail("free some memory", "out of memory");
	}
	return kind->value;
}

static void collect_named(struct buffer *parts, uint32_t kind, const filename_trans_key_t *key,
			  const filename_trans_datum_t *rule)
{
	ebitmap_node_t *node;
	unsigned int bit;

	ebitmap_for_each_positive_bit(&rule->stypes, node, bit) {
		new_part(parts, rule_key(kind, bit + 1, key->ttype, key->tclass), rule->otype);
		new_part(parts, rule_key(RULE_HAS_NAMED, bit + 1, key->ttype, key->tclass), 0);
	}
}

static void collect_named_transitions(struct builder *builder, struct buffer *parts,
				      const policydb_t *policy)
{
	symtab_t known;

	if (symtab_init(&known, 1024) != 0)
		fail("free some memory", "out of memory");
	FOR_EACH_ENTRY(entry, policy->filename_trans) {
		const filename_trans_key_t *key = (const filename_trans_key_t *)entry->key;
		uint32_t kind = kind_of_name(builder, &known, key->name);

		for (const filename_trans_datum_t *rule = entry->datum; rule; rule = rule->next)
			collect_named(parts, kind, key, rule);
	}
}

static void collect_roles_and_ranges(struct builder *builder, struct buffer *parts,
				     const policydb_t *policy)
{
	for (const role_trans_t *rule = policy->role_tr; rule; rule = rule->next)
		new_part(parts,
			 rule_key(RULE_ROLE_TRANSITION, rule->role, rule->type, rule->tclass),
			 rule->new_role);
	for (const role_allow_t *rule = policy->role_allow; rule; rule = rule->next)
		new_part(parts, rule_key(RULE_ROLE_ALLOW, rule->role, rule->new_role, 0), 0);
	FOR_EACH_ENTRY(entry, policy->range_tr) {
		const range_trans_t *key = (const range_trans_t *)entry->key;
		struct level_range range = convert_range(policy, entry->datum);
		uint32_t index = 0;

		while (index < COUNT(builder, RANGES) &&
		       memcmp(AT(builder, RANGES, index), &range, sizeof(range)) != 0)
			index++;
		*AT(builder, RANGES, index) = range;
		new_part(parts,
			 rule_key(RULE_RANGE_TRANSITION, key->source_type, key->target_type,
				  key->target_class),
			 index);
	}
}

static int compare_parts(const void *left, const void *right)
{
	const struct part *a = left;
	const struct part *b = right;

	if (a->rule.key != b->rule.key)
		return a->rule.key < b->rule.key ? -1 : 1;
	return a->order < b->order ? -1 : 1;
}

static void merge_access(struct builder *builder, struct image_rule *rule, const struct part *part)
{
	uint64_t class_bit = BIT((rule->key >> 32) % 64);

	AT(builder, TYPES, (uint16_t)(rule->key >> 16))->source_classes |= class_bit;
	AT(builder, TYPES, (uint16_t)rule->key)->target_classes |= class_bit;
	rule->result |= part->rule.result;
	rule->auditallow |= part->rule.auditallow;
	rule->dontaudit |= part->rule.dontaudit;
	if (!part->rule.ioctls)
		return;
	if (rule->ioctls)
		AT(builder, IOCTLS, COUNT(builder, IOCTLS) - 1)->more = true;
	else
		rule->ioctls = COUNT(builder, IOCTLS);
	*APPEND(builder, IOCTLS) = part->ioctls;
	check_limit(COUNT(builder, IOCTLS) - rule->ioctls, IMAGE_LIST_MAX,
		    "ioctl sets in one rule");
}

void add_rules(struct builder *builder, const policydb_t *policy)
{
	struct buffer buffer = {0};
	struct image_rule *rule = NULL;

	collect_type_rules(builder, &buffer, policy);
	collect_named_transitions(builder, &buffer, policy);
	collect_roles_and_ranges(builder, &buffer, policy);
	if (!buffer.bytes)
		return;

	struct part *parts = (struct part *)buffer.bytes;
	size_t count = buffer.size / sizeof(*parts);

	qsort(parts, count, sizeof(*parts), compare_parts);
	AT(builder, IOCTLS, 0); /* means "none" */
	/* Of two transitions the first counts, so an unconditional one wins, as in Linux. */
	for (const struct part *part = parts; part < parts + count; part++) {
		if (!rule || rule->key != part->rule.key) {
			rule = APPEND(builder, RULES);
			*rule = (struct image_rule){part->rule.key, .result = part->rule.result};
		}
		if (rule->key >> 48 == RULE_ACCESS)
			merge_access(builder, rule, part);
	}
	free(parts);
}
