// SPDX-License-Identifier: BSD-3-Clause
/* Admits a module: checks its image, which may be hostile, and binds its names to the base. */
#include "module.h"

#define ATTRIBUTE_MACROS \
	(KEEL_MODULE_APPDOMAIN | KEEL_MODULE_NETDOMAIN | KEEL_MODULE_BLUETOOTHDOMAIN)

static enum policy_fault find_tables(struct module *module, size_t size)
{
	const struct keel_module_header *header = &module->image.header;

	if (size >= sizeof(header->magic) && header->magic != KEEL_MODULE_MAGIC)
		return POLICY_BAD_MAGIC;
	if (size < sizeof(*header))
		return POLICY_TRUNCATED;
	if (header->version != KEEL_MODULE_VERSION)
		return POLICY_BAD_VERSION;
	if (header->size != size)
		return POLICY_TRUNCATED;
	if (header->reserved)
		return POLICY_BAD_FEATURE;
	if (header->type_count > KEEL_MODULE_TYPES_MAX ||
	    header->import_count > KEEL_MODULE_IMPORTS_MAX ||
	    header->access_count > KEEL_MODULE_ACCESSES_MAX)
		return POLICY_TOO_LARGE;

	module->types_at = sizeof(*header);
	module->imports_at =
		module->types_at + header->type_count * sizeof(struct keel_module_type);
	module->accesses_at = module->imports_at + header->import_count * sizeof(uint16_t);
	module->rules_at =
		module->accesses_at + header->access_count * sizeof(struct keel_module_access);
	module->transitions_at =
		module->rules_at + header->rule_count * sizeof(struct keel_module_rule);
	module->names_at = module->transitions_at +
			   header->transition_count * sizeof(struct keel_module_transition);
	if (module->names_at >= size || size - module->names_at != header->names_size ||
	    *module_name(module, 0) || *module_name(module, header->names_size - 1))
		return POLICY_MALFORMED;
	return POLICY_OK;
}

/* Empty if the offset is out of bounds, and longer than `limit` if the name is. */
static struct text name_at(const struct module *module, uint32_t name, size_t limit)
{
	return text_from(module_name(module, name < module->image.header.names_size ? name : 0),
			 limit);
}

/* What goes into a context must not be able to pass for another part of one. */
static bool is_identifier(struct text name, char also)
{
	for (size_t i = 0; i < name.length; i++) {
		char byte = name.at[i];

		if (!(byte >= 'a' && byte <= 'z') && !(byte >= 'A' && byte <= 'Z') &&
		    !(byte >= '0' && byte <= '9') && byte != '_' && byte != also)
			return false;
	}
	return name.length && name.length <= KEEL_MODULE_NAME_MAX;
}

static struct text block_of(struct text package, char block[KEEL_MODULE_NAME_MAX + 1])
{
	for (size_t i = 0; i < package.length; i++)
		block[i] = (char)(package.at[i] == '.' ? '_' : package.at[i]);
	block[package.length] = 0;
	return (struct text){block, package.length};
}

static bool is_local(const struct module *module, uint32_t reference)
{
	return reference < module->image.header.type_count ||
	       (reference >= KEEL_MODULE_ATTRIBUTE(0) && reference < KEEL_MODULE_IMPORT(0));
}

static bool is_import(const struct module *module, uint32_t reference)
{
	return reference - KEEL_MODULE_IMPORT(0) < module->image.header.import_count;
}

static bool check_rule(const struct module *module, uint32_t source, uint32_t target,
		       uint32_t access)
{
	return is_local(module, source) && access < module->image.header.access_count &&
	       (is_local(module, target) || is_import(module, target) ||
		target == KEEL_MODULE_SELF);
}

static bool check_rules(struct module *module)
{
	const struct keel_module_rule *rules = MODULE_TABLE(module, struct keel_module_rule, rules);
	uint16_t count = module->image.header.rule_count;
	uint16_t next = 0;

	for (uint32_t source = 0; source <= MODULE_SOURCES; source++) {
		module->first_rule[source] = next;
		for (; next < count && rules[next].source == source; next++) {
			if (!check_rule(module, source, rules[next].target, rules[next].access))
				return false;
		}
	}
	return next == count;
}

static bool check_transitions(struct module *module)
{
	module->names_objects = false;
	for (uint32_t i = 0; i < module->image.header.transition_count; i++) {
		const struct keel_module_transition *rule =
			&MODULE_TABLE(module, struct keel_module_transition, transitions)[i];
		size_t length = name_at(module, rule->object_name, KEEL_MODULE_NAME_MAX).length;

		if (!check_rule(module, rule->source, rule->target, rule->access) ||
		    rule->result >= module->image.header.type_count ||
		    (rule->object_name && (!length || length > KEEL_MODULE_NAME_MAX)))
			return false;
		module->names_objects |= length != 0;
	}
	return true;
}

/* Two types with one name could not be told apart in a context. */
static bool check_types(const struct module *module, size_t block_length)
{
	uint16_t seen[KEEL_MODULE_TYPES_MAX]; /* hashes, which spare most comparisons */

	for (uint32_t i = 0; i < module->image.header.type_count; i++) {
		const struct keel_module_type *type = module_type(module, i);
		struct text name = name_at(module, type->name, KEEL_MODULE_NAME_MAX);

		if (!is_identifier(name, '-') ||
		    block_length + name.length >= KEEL_MODULE_NAME_MAX ||
		    type->macros & ~KEEL_MODULE_MACROS)
			return false;
		seen[i] = (uint16_t)symbol_hash(0, name.at, (uint32_t)name.length);
		for (uint32_t j = 0; j < i; j++) {
			if (seen[j] == seen[i] &&
			    text_equals(name, module_name(module, module_type(module, j)->name)))
				return false;
		}
	}
	return true;
}

/* These two return whether the base knew every name. What it does not know matches nothing. */
static bool link_imports(const struct policy *policy, struct module *module)
{
	bool known = true;

	for (uint32_t i = 0; i < module->image.header.import_count; i++) {
		struct text name =
			name_at(module, MODULE_TABLE(module, uint16_t, imports)[i], IMAGE_NAME_MAX);

		module->imports[i] =
			(uint16_t)image_symbol(policy, SYMBOL_TYPE, name.at, name.length);
		known &= module->imports[i] != 0;
	}
	return known;
}

static bool link_accesses(const struct policy *policy, struct module *module)
{
	bool known = true;

	for (uint32_t i = 0; i < module->image.header.access_count; i++) {
		const struct keel_module_access *access =
			&MODULE_TABLE(module, struct keel_module_access, accesses)[i];
		struct text name = name_at(module, access->class_name, IMAGE_NAME_MAX);
		struct text list =
			name_at(module, access->permissions, KEEL_MODULE_PERMISSIONS_MAX);
		uint32_t class = policy_class(policy, name.at, name.length);

		module->classes[i] = (uint16_t) class;
		module->permissions[i] = 0;
		known &= class && list.length <= KEEL_MODULE_PERMISSIONS_MAX;
		while (list.length) {
			struct text word = text_take(&list, ' ');
			uint32_t permission =
				policy_permission(policy, class, word.at, word.length);

			module->permissions[i] |= permission;
			known &= permission != 0;
		}
	}
	return known;
}

/* The system type at the end of a type's chain of bounds, or 0 if it is not one that may be. */
static uint16_t find_root(const struct policy *policy, const struct module *module, uint32_t type)
{
	for (uint32_t depth = 0; depth < KEEL_MODULE_DEPTH_MAX; depth++) {
		if (type < module->image.header.type_count)
			type = module_type(module, type)->bound;
	}

	uint16_t root = is_import(module, type) ? module->imports[type - KEEL_MODULE_IMPORT(0)] : 0;

	if (root != policy->domain_bound && root != policy->file_bound &&
	    root != policy->tmpfs_bound)
		return 0;
	return (uint16_t)policy_system_type(policy, root);
}

static uint8_t choose_template(bool domain, uint32_t macros)
{
	if (!domain)
		return macros & KEEL_MODULE_APPDATAFILE ? TEMPLATE_DATA_FILE : 0;
	return macros & KEEL_MODULE_UNTRUSTEDDOMAIN ? TEMPLATE_UNTRUSTED
						    : macros & ATTRIBUTE_MACROS;
}

static NOINLINE enum policy_fault link_types(const struct policy *policy, struct module *module)
{
	char full[KEEL_MODULE_NAME_MAX + 1];
	size_t prefix = block_of(text_from(module->block, KEEL_MODULE_NAME_MAX), full).length;

	if (!policy->header->templates[0][0])
		return POLICY_NO_MODULES;
	full[prefix++] = '.';
	for (uint32_t i = 0; i < module->image.header.type_count; i++) {
		const struct keel_module_type *type = module_type(module, i);
		struct text name = name_at(module, type->name, KEEL_MODULE_NAME_MAX);

		/* In a label, such a type would be read back as the system's. */
		__builtin_memcpy(full + prefix, name.at, name.length);
		if (image_symbol(policy, SYMBOL_TYPE, full, prefix + name.length))
			return POLICY_NAME_TAKEN;
		module->roots[i] = find_root(policy, module, i);
		if (!module->roots[i])
			return POLICY_UNBOUNDED;
		module->templates[i] =
			choose_template(module->roots[i] == policy->domain_bound, type->macros);
	}
	return POLICY_OK;
}

/* Fills a free slot, which stays free. */
static NOINLINE enum policy_fault load(const struct policy *policy, struct module *module,
				       const void *image, size_t size)
{
	__builtin_memcpy(&module->image, image, size);

	enum policy_fault fault = find_tables(module, size);

	if (fault != POLICY_OK)
		return fault;

	struct text package = name_at(module, module->image.header.package, KEEL_MODULE_NAME_MAX);

	if (!is_identifier(package, '.') || !check_types(module, package.length) ||
	    !check_rules(module) || !check_transitions(module))
		return POLICY_MALFORMED;
	block_of(package, module->block);
	module->block_hash = symbol_hash(0, module->block, (uint32_t)package.length);
	if (!policy->header->templates[0][0])
		return POLICY_NO_MODULES;
	if (!link_imports(policy, module) || !link_accesses(policy, module))
		return POLICY_UNKNOWN_NAME;
	return link_types(policy, module);
}

static const char *package_of(const struct module *module)
{
	return module_name(module, module->image.header.package);
}

enum policy_fault module_add(struct policy *policy, const void *image, size_t size)
{
	struct module *module = NULL;
	uint32_t free_slots = 0;

	for (uint32_t slot = policy->module_slots; slot-- > 0;) {
		module = policy->modules[slot].installed ? module : &policy->modules[slot];
		free_slots += !policy->modules[slot].installed;
	}
	if (size > KEEL_MODULE_SIZE_MAX)
		return POLICY_TOO_LARGE;
	if (!module)
		return POLICY_MODULES_FULL;

	enum policy_fault fault = load(policy, module, image, size);

	if (fault != POLICY_OK)
		return fault;

	struct module *old = module_find(policy, text_from(module->block, KEEL_MODULE_NAME_MAX));

	if (old &&
	    !text_equals(text_from(package_of(module), KEEL_MODULE_NAME_MAX), package_of(old)))
		return POLICY_NAME_TAKEN;
	if (!old && free_slots == 1)
		return POLICY_MODULES_FULL;
	if (old)
		old->installed = old->linked = false;
	module->epoch = (uint16_t)(module->epoch % UINT16_MAX + 1);
	module->installed = module->linked = true;
	return POLICY_OK;
}

enum policy_fault module_remove(struct policy *policy, const char *package, size_t length)
{
	char block[KEEL_MODULE_NAME_MAX + 1];
	struct text name = {package, length};
	struct module *module =
		length <= KEEL_MODULE_NAME_MAX ? module_find(policy, block_of(name, block)) : NULL;

	if (!module || !text_equals(name, package_of(module)))
		return POLICY_NO_SUCH_MODULE;
	module->installed = module->linked = false;
	return POLICY_OK;
}

enum policy_fault module_relink(struct policy *policy, uint32_t slot)
{
	if (!module_package(policy, slot))
		return POLICY_NO_SUCH_MODULE;

	struct module *module = &policy->modules[slot];

	link_imports(policy, module);
	link_accesses(policy, module);

	enum policy_fault fault = link_types(policy, module);

	module->linked = fault == POLICY_OK;
	return fault;
}

const char *module_package(const struct policy *policy, uint32_t slot)
{
	if (slot >= policy->module_slots || !policy->modules[slot].installed)
		return NULL;
	return package_of(&policy->modules[slot]);
}
