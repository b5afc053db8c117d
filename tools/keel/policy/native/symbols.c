// SPDX-License-Identifier: BSD-3-Clause
/* What contexts are made of: users, roles, types and levels. Also the initial SIDs and booleans. */
#include "compiler.h"

#define INITIAL_SIDS_MAX 1024
#define VALUES_MAX (UINT16_MAX - SUPPLIED_TYPES_MAX)

static struct level convert_level(const mls_level_t *level)
{
	struct level result = {.sensitivity = level->sens};
	ebitmap_node_t *node;
	unsigned int bit;

	ebitmap_for_each_positive_bit(&level->cat, node, bit) {
		check_limit(bit + 1, IMAGE_CATEGORIES_MAX, "categories");
		result.categories[bit / 64] |= BIT(bit % 64);
	}
	return result;
}

struct level_range convert_range(const policydb_t *policy, const mls_range_t *range)
{
	if (!policy->mls)
		return (struct level_range){0};
	return (struct level_range){convert_level(&range->level[0]),
				    convert_level(&range->level[1])};
}

static void add_levels(struct builder *builder, const policydb_t *policy)
{
	FOR_EACH_ENTRY(entry, policy->p_cats.table) {
		const cat_datum_t *category = entry->datum;
		uint32_t name = add_symbol(builder, SYMBOL_CATEGORY, entry->key, category->s.value);

		if (!category->isalias)
			*AT(builder, CATEGORIES, category->s.value - 1) = name;
	}
	check_limit(COUNT(builder, CATEGORIES), IMAGE_CATEGORIES_MAX, "categories");
	FOR_EACH_ENTRY(entry, policy->p_levels.table) {
		const level_datum_t *level = entry->datum;
		uint32_t value = level->level->sens;
		uint32_t name = add_symbol(builder, SYMBOL_SENSITIVITY, entry->key, value);

		if (!level->isalias)
			*AT(builder, SENSITIVITIES, value) =
				(struct image_sensitivity){name, convert_level(level->level)};
	}
}

static void add_users_and_roles(struct builder *builder, const policydb_t *policy)
{
	FOR_EACH_ENTRY(entry, policy->p_users.table) {
		const user_datum_t *user = entry->datum;
		struct image_user *record = AT(builder, USERS, user->s.value);

		record->name = add_symbol(builder, SYMBOL_USER, entry->key, user->s.value);
		record->roles = add_set(builder, &user->roles.roles, policy->p_roles.nprim);
		record->range = convert_range(policy, &user->exp_range);
	}
	FOR_EACH_ENTRY(entry, policy->p_roles.table) {
		const role_datum_t *role = entry->datum;
		struct image_role *record = AT(builder, ROLES, role->s.value);

		record->name = add_symbol(builder, SYMBOL_ROLE, entry->key, role->s.value);
		record->types = add_set(builder, &role->types.types, policy->p_types.nprim);
		record->dominated = add_set(builder, &role->dominates, policy->p_roles.nprim);
	}
}

static void check_bounds(const policydb_t *policy, const type_datum_t *type, const char *name)
{
	for (unsigned int depth = 0; type->bounds; depth++) {
		type = type->bounds <= policy->p_types.nprim
			       ? policy->type_val_to_struct[type->bounds - 1]
			       : NULL;
		if (!type || type->flavor == TYPE_ATTRIB || depth == IMAGE_BOUNDS_DEPTH_MAX)
			fail("shorten the chain; Linux has the same limit",
			     "the bounds of %s are not a chain of at most %d types", name,
			     IMAGE_BOUNDS_DEPTH_MAX);
	}
}

static struct image_span add_attributes(struct builder *builder, const policydb_t *policy,
					uint32_t type)
{
	struct image_span span = {COUNT(builder, WORDS), 1};
	ebitmap_node_t *node;
	unsigned int bit;

	*APPEND(builder, WORDS) = type;
	ebitmap_for_each_positive_bit(&policy->type_attr_map[type - 1], node, bit) {
		if (bit + 1 != type) {
			*APPEND(builder, WORDS) = bit + 1;
			span.count++;
		}
	}
	check_limit(span.count - 1, IMAGE_LIST_MAX - 1, "attributes on one type");
	return span;
}

static void add_types(struct builder *builder, const policydb_t *policy)
{
	/* Formats before 24 leave attributes without a name, but they need their records. */
	AT(builder, TYPES, policy->p_types.nprim);
	FOR_EACH_ENTRY(entry, policy->p_types.table) {
		const type_datum_t *type = entry->datum;
		uint32_t value = type->s.value;
		bool hidden = is_template(entry->key);
		uint32_t name = hidden ? 0 : add_symbol(builder, SYMBOL_TYPE, entry->key, value);
		struct image_type *record = AT(builder, TYPES, value);

		if (!type->primary)
			continue;
		record->name = name;
		if (type->flavor == TYPE_ATTRIB)
			continue;
		check_bounds(policy, type, entry->key);
		record->bound = (uint16_t)type->bounds;
		record->attributes = add_attributes(builder, policy, value);
		record->flags = hidden ? 0 : TYPE_USABLE;
		if (ebitmap_get_bit(&policy->permissive_map, value))
			record->flags |= TYPE_PERMISSIVE;
	}
}

static void add_initial_sids(struct builder *builder, const policydb_t *policy)
{
	for (const ocontext_t *sid = policy->ocontexts[OCON_ISID]; sid; sid = sid->next) {
		const context_struct_t *context = &sid->context[0];

		check_limit(sid->sid[0], INITIAL_SIDS_MAX, "initial SIDs");
		*AT(builder, INITIAL_SIDS, sid->sid[0]) = (struct context){
			.user = (uint16_t)context->user,
			.role = (uint16_t)context->role,
			.type = context->type,
			.range = convert_range(policy, &context->range),
		};
	}
}

void add_symbols(struct builder *builder, const policydb_t *policy)
{
	check_limit(policy->p_types.nprim, VALUES_MAX, "types and attributes");
	check_limit(policy->p_users.nprim, VALUES_MAX, "users");
	check_limit(policy->p_roles.nprim, VALUES_MAX, "roles");
	if (policy->mls)
		add_levels(builder, policy);
	add_users_and_roles(builder, policy);
	add_types(builder, policy);
	add_initial_sids(builder, policy);
	FOR_EACH_ENTRY(entry, policy->p_bools.table) {
		const cond_bool_datum_t *boolean = entry->datum;

		*APPEND(builder, BOOLEANS) =
			(struct image_boolean){add_note(builder, entry->key), boolean->state != 0};
	}
}
