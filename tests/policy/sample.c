// SPDX-License-Identifier: BSD-3-Clause
#include "sample.h"

#include "support.h"

/* Each is drawn from as often as its weight says, however few rules it has. */
enum pool {
	ACCESS,
	CONSTRAINED,
	CONDITIONAL,
	IOCTLS,
	TRANSITIONS,
	NAMED,
	OTHER_LABELS,
	POOLS
};
static const uint32_t weights[POOLS] = {25, 35, 8, 6, 6, 5, 5};

static const policydb_t *policy;
static struct {
	struct sample *rules;
	size_t count;
} pools[POOLS];

static void add(enum pool pool, struct sample rule)
{
	size_t count = pools[pool].count++;

	if (!(count & (count + 1)))
		pools[pool].rules = reallocarray(pools[pool].rules, 2 * count + 2, sizeof(rule));
	REQUIRE(pools[pool].rules);
	pools[pool].rules[count] = rule;
}

static int add_type_rule(avtab_key_t *key, avtab_datum_t *datum, void *table)
{
	struct sample rule = {key->source_type, key->target_type, key->target_class, ""};
	const constraint_node_t *constraint =
		policy->class_val_to_struct[rule.class - 1]->constraints;

	if (table == &policy->te_cond_avtab)
		add(CONDITIONAL, rule);
	else if (key->specified & AVTAB_XPERMS)
		add(IOCTLS, rule);
	else
		add(key->specified & AVTAB_TYPE ? TRANSITIONS : ACCESS, rule);
	for (; constraint && key->specified & AVTAB_ALLOWED; constraint = constraint->next) {
		if (constraint->permissions & datum->data) {
			add(CONSTRAINED, rule);
			break;
		}
	}
	return 0;
}

static int add_named(hashtab_key_t name, hashtab_datum_t datum, void *unused)
{
	const filename_trans_key_t *key = (const filename_trans_key_t *)name;
	ebitmap_node_t *node;
	unsigned int bit;

	(void)unused;
	for (const filename_trans_datum_t *rule = datum; rule; rule = rule->next) {
		ebitmap_for_each_positive_bit(&rule->stypes, node, bit)
			add(NAMED, (struct sample){bit + 1, key->ttype, key->tclass, key->name});
	}
	return 0;
}

static int add_range(hashtab_key_t name, hashtab_datum_t datum, void *unused)
{
	const range_trans_t *key = (const range_trans_t *)name;

	(void)datum, (void)unused;
	add(OTHER_LABELS,
	    (struct sample){key->source_type, key->target_type, key->target_class, ""});
	return 0;
}

/* A value whose bit is set, or 0. */
static uint32_t any_of(const ebitmap_t *members)
{
	uint32_t wanted = below(ebitmap_cardinality(members));
	ebitmap_node_t *node;
	unsigned int bit;

	ebitmap_for_each_positive_bit(members, node, bit) {
		if (wanted-- == 0)
			return bit + 1;
	}
	return 0;
}

void sample_init(const policydb_t *sampled)
{
	policy = sampled;
	avtab_map((avtab_t *)&policy->te_avtab, add_type_rule, NULL);
	avtab_map((avtab_t *)&policy->te_cond_avtab, add_type_rule, (void *)&policy->te_cond_avtab);
	hashtab_map(policy->filename_trans, add_named, NULL);
	hashtab_map(policy->range_tr, add_range, NULL);
	for (const role_trans_t *rule = policy->role_tr; rule; rule = rule->next) {
		uint32_t source = any_of(&policy->role_val_to_struct[rule->role - 1]->types.types);

		add(OTHER_LABELS, (struct sample){source, rule->type, rule->tclass, ""});
	}
}

/* The type, a member of the attribute, or else any type. */
static uint32_t member_of(uint32_t value)
{
	for (;; value = 1 + below(policy->p_types.nprim)) {
		const type_datum_t *type = value ? policy->type_val_to_struct[value - 1] : NULL;

		if (type && type->flavor != TYPE_ATTRIB)
			return value;
		if (type && !ebitmap_is_empty(&policy->attr_type_map[value - 1]))
			return any_of(&policy->attr_type_map[value - 1]);
	}
}

struct sample sample_query(void)
{
	struct sample query = {0, 0, 1 + below(policy->p_classes.nprim), ""};
	uint32_t draw = below(100);
	size_t pool = 0;

	while (pool < POOLS && draw >= weights[pool])
		draw -= weights[pool++];
	if (pool < POOLS && !pools[pool].count)
		pool = pools[CONSTRAINED].count ? CONSTRAINED : ACCESS;
	if (pool < POOLS)
		query = pools[pool].rules[below(pools[pool].count)];
	query.source = member_of(query.source);
	query.target = chance(2) ? query.source : member_of(query.target);
	if (chance(3) && pools[NAMED].count)
		query.object_name = pools[NAMED].rules[below(pools[NAMED].count)].object_name;
	return query;
}

/* Few enough that levels often meet, and on both sides of a word's edge. */
static const uint32_t categories[] = {0, 1, 2, 63, 64, 65, 512, 1023};

static void put_level(FILE *text, uint32_t sensitivity, uint32_t chosen, int with_run)
{
	char separator = ':';

	fputs(policy->p_sens_val_to_name[sensitivity], text);
	for (size_t i = 0; i < sizeof(categories) / sizeof(*categories); i++) {
		uint32_t first = categories[i] % policy->p_cats.nprim;
		uint32_t last = first + 1 + below(130);

		if (!(chosen >> i & 1) || !policy->p_cat_val_to_name[first])
			continue;
		fprintf(text, "%c%s", separator, policy->p_cat_val_to_name[first]);
		if (with_run && last < policy->p_cats.nprim && policy->p_cat_val_to_name[last])
			fprintf(text, ".%s", policy->p_cat_val_to_name[last]);
		separator = ',';
	}
}

static uint32_t any_sensitivity(void)
{
	uint32_t index = chance(50) ? below(policy->p_levels.nprim) : 0;

	return policy->p_sens_val_to_name[index] ? index : 0;
}

static void put_range(FILE *text)
{
	uint32_t low = any_sensitivity();
	uint32_t high = any_sensitivity();
	uint32_t chosen = chance(35) ? 0 : below(chance(70) ? 4 : 256);

	fputc(':', text);
	put_level(text, low, chosen, chance(3));
	if (chance(70))
		return;
	fputc('-', text);
	if (chance(5))
		put_level(text, high, below(256), 0);
	else
		put_level(text, high > low ? high : low, chosen | below(256), chance(30));
}

void sample_context(uint32_t type, int subject, char text[SAMPLE_TEXT_MAX])
{
	FILE *stream = fmemopen(text, SAMPLE_TEXT_MAX, "w");
	uint32_t user = 1 + below(policy->p_users.nprim);
	uint32_t role = chance(2) ? 1 + below(policy->p_roles.nprim) : OBJECT_R_VAL;

	for (int tries = 0; subject && tries < 8 && role == OBJECT_R_VAL; tries++) {
		uint32_t other_user = 1 + below(policy->p_users.nprim);
		uint32_t other = any_of(&policy->user_val_to_struct[other_user - 1]->roles.roles);

		if (other && ebitmap_get_bit(&policy->role_val_to_struct[other - 1]->types.types,
					     type - 1)) {
			user = other_user;
			role = other;
		}
	}
	REQUIRE(stream);
	fprintf(stream, "%s:%s:%s", policy->p_user_val_to_name[user - 1],
		policy->p_role_val_to_name[role - 1], policy->p_type_val_to_name[type - 1]);
	if (policy->mls)
		put_range(stream);
	REQUIRE(fclose(stream) == 0);
}
