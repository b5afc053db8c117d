// SPDX-License-Identifier: BSD-3-Clause
/*
 * What a base policy needs to take modules. CIL expands `self` and set expressions type by type,
 * so the only way to learn what a macro's attributes grant is to compile a type that has them.
 */
#include "compiler.h"

#define PREFIX "keel_module_template_"
#define FOR_UNTRUSTED (1U << TEMPLATE_UNTRUSTED)
#define FOR_APPDOMAIN (0xaaU | FOR_UNTRUSTED)

/* The attributes that SEApp's macros join, and a bit for each template that has one. */
static const struct {
	const char *name;
	uint32_t templates;
} attributes[] = {
	{"domain", FOR_APPDOMAIN},
	{"coredomain", FOR_APPDOMAIN},
	{"appdomain", FOR_APPDOMAIN},
	{"netdomain", 0xccU | FOR_UNTRUSTED},
	{"bluetoothdomain", 0xf0U | FOR_UNTRUSTED},
	{"untrusted_app_all", FOR_UNTRUSTED},
	{"app_data_file_type", 1U << TEMPLATE_DATA_FILE},
};

static uint32_t value_of(const policydb_t *policy, const char *name)
{
	const type_datum_t *type = hashtab_search(policy->p_types.table, name);

	return type ? type->s.value : 0;
}

static const char *template_name(uint32_t template, uint32_t twin)
{
	return format(PREFIX "%u_%u", template, twin);
}

bool is_template(const char *name)
{
	return strncmp(name, PREFIX, strlen(PREFIX)) == 0;
}

bool takes_modules(const policydb_t *policy)
{
	return value_of(policy, KEEL_MODULE_DOMAIN_BOUND) &&
	       value_of(policy, KEEL_MODULE_FILE_BOUND);
}

struct source template_source(void)
{
	char *text = format("(typeattribute app_data_file_type)\n");

	for (uint32_t i = 0; i < 2 * TEMPLATE_COUNT; i++)
		text = format("%s(type %s)\n", text, template_name(i / 2, i % 2));
	for (size_t i = 0; i < COUNT_OF(attributes); i++) {
		const char *members = "";

		for (uint32_t j = 0; j < 2 * TEMPLATE_COUNT; j++) {
			if (attributes[i].templates >> j / 2 & 1)
				members = format("%s %s", members, template_name(j / 2, j % 2));
		}
		text = format("%s(optional " PREFIX "%s (typeattributeset %s (%s))\n"
			      "(expandtypeattribute %s false))\n",
			      text, attributes[i].name, attributes[i].name, members,
			      attributes[i].name);
	}
	return (struct source){"Keel's module templates", {text, strlen(text), strlen(text)}};
}

/*
 * A binary policy no longer says which of untrusted_app's own rules came by way of an attribute,
 * so an app domain gets them all. Its twin does not, which keeps `self` rules from its siblings.
 */
static uint32_t make_template(struct builder *builder, const policydb_t *policy, uint32_t template,
			      uint32_t twin)
{
	struct image_span span = {COUNT(builder, WORDS), 0};

	for (size_t i = 0; i < COUNT_OF(attributes); i++) {
		if (attributes[i].templates >> template & 1 && value_of(policy, attributes[i].name))
			*APPEND(builder, WORDS) = value_of(policy, attributes[i].name);
	}
	if (FOR_APPDOMAIN >> template & 1 && !twin)
		*APPEND(builder, WORDS) = value_of(policy, KEEL_MODULE_DOMAIN_BOUND);
	span.count = COUNT(builder, WORDS) - span.first;
	APPEND(builder, TYPES)->attributes = span;
	return COUNT(builder, TYPES) - 1;
}

static void mark_apps(struct builder *builder, const policydb_t *policy)
{
	uint32_t appdomain = value_of(policy, "appdomain");

	for (uint32_t type = 1; type <= policy->p_types.nprim; type++) {
		if (type == value_of(policy, KEEL_MODULE_DOMAIN_BOUND) ||
		    type == value_of(policy, "isolated_app") ||
		    (appdomain && ebitmap_get_bit(&policy->type_attr_map[type - 1], appdomain - 1)))
			AT(builder, TYPES, type)->flags |= TYPE_APP;
	}
}

/* A name that modules may use, which no context can hold and no rule grants. */
static void supply_name(struct builder *builder, const policydb_t *policy, const char *name)
{
	if (!value_of(policy, name)) {
		uint32_t offset = add_symbol(builder, SYMBOL_TYPE, name, COUNT(builder, TYPES));

		APPEND(builder, TYPES)->name = offset;
	}
}

void add_templates(struct builder *builder, const policydb_t *policy)
{
	for (uint32_t i = 0; i < 2 * TEMPLATE_COUNT; i++) {
		uint32_t type = value_of(policy, template_name(i / 2, i % 2));

		builder->header.templates[i / 2][i % 2] =
			(uint16_t)(type ? type : make_template(builder, policy, i / 2, i % 2));
	}
	mark_apps(builder, policy);
	supply_name(builder, policy, "app_data_file_type");
	supply_name(builder, policy, "restorecon_service");
	/* Android 10 gave all apps one type for shared memory. */
	if (!value_of(policy, KEEL_MODULE_TMPFS_BOUND) && value_of(policy, "appdomain_tmpfs"))
		add_symbol(builder, SYMBOL_TYPE, KEEL_MODULE_TMPFS_BOUND,
			   value_of(policy, "appdomain_tmpfs"));
}
