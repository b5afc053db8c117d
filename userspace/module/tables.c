// SPDX-License-Identifier: BSD-3-Clause
#include "tables.h"

#include <string.h>

#include "memory.h"

#define SOURCES KEEL_MODULE_IMPORT(0)

struct tables *tables_new(const struct source *source, const struct base_policy *base)
{
	struct tables *tables = allocate_raw(sizeof(*tables));

	memset(tables, 0, offsetof(struct tables, types));
	tables->source = source;
	tables->base = base;
	tables->names[tables->header.names_size++] = '\0';
	return tables;
}

static bool too_large(const struct tables *tables, unsigned int line)
{
	return refuse(
		tables->source, line,
		"the compiled module is larger than the limit of %d KiB; shorten its names, or "
		"group rules with attributes",
		KEEL_MODULE_SIZE_MAX / 1024);
}

static bool has_room(const struct tables *tables, unsigned int line, unsigned int count,
		     unsigned int limit, const char *things)
{
	return count < limit ||
	       refuse(tables->source, line, "more %s than the limit of %u", things, limit);
}

static bool append_name(struct tables *tables, unsigned int line, const struct word *word, char end)
{
	uint32_t *used = &tables->header.names_size;

	if (word->length >= sizeof(tables->names) - *used)
		return too_large(tables, line);
	memcpy(&tables->names[*used], word->text, word->length);
	*used += word->length;
	tables->names[(*used)++] = end;
	return true;
}

bool tables_name(struct tables *tables, unsigned int line, struct word *word, uint16_t *name)
{
	if (!word->name) {
		word->name = (uint16_t)tables->header.names_size;
		if (!append_name(tables, line, word, '\0'))
			return false;
	}
	*name = word->name;
	return true;
}

static bool is_system_name(const struct tables *tables, unsigned int line, const struct word *word)
{
	return is_word(word->text, "-") ||
	       refuse(tables->source, line, "'%s' is not a name", word->text);
}

bool tables_import(struct tables *tables, unsigned int line, struct word *word, uint16_t *reference)
{
	uint16_t *count = &tables->header.import_count;

	if (!word->import) {
		if (!is_system_name(tables, line, word))
			return false;
		if (tables->base && !base_has_type(tables->base, word->text))
			return refuse(tables->source, line,
				      "neither the module nor the base policy declares '%s'",
				      word->text);
		if (!has_room(tables, line, *count, KEEL_MODULE_IMPORTS_MAX, "system types") ||
		    !tables_name(tables, line, word, &tables->imports[*count]))
			return false;
		word->import = (uint16_t)(KEEL_MODULE_IMPORT((*count)++) + 1);
	}
	*reference = word->import - 1;
	return true;
}

static bool add_access(struct tables *tables, unsigned int line, struct word *class_name,
		       const struct node *permissions)
{
	uint16_t index = tables->header.access_count;
	struct keel_module_access *access = &tables->accesses[index];
	const struct base_policy *base = tables->base;

	if (!has_room(tables, line, index, KEEL_MODULE_ACCESSES_MAX,
		      "distinct lists of permissions") ||
	    !is_system_name(tables, line, class_name) ||
	    !tables_name(tables, line, class_name, &access->class_name))
		return false;
	if (base && !base_has_class(base, class_name->text))
		return refuse(tables->source, line, "the base policy has no class '%s'",
			      class_name->text);
	access->permissions = permissions ? (uint16_t)tables->header.names_size : 0;
	for (const struct node *item = permissions; item; item = item->next) {
		if (!is_system_name(tables, item->line, item->word))
			return false;
		if (base && !base_has_permission(base, class_name->text, item->word->text))
			return refuse(tables->source, item->line,
				      "class '%s' has no permission '%s'", class_name->text,
				      item->word->text);
		if (!append_name(tables, line, item->word, item->next ? ' ' : '\0'))
			return false;
	}
	if (permissions &&
	    tables->header.names_size - access->permissions > KEEL_MODULE_PERMISSIONS_MAX + 1)
		return refuse(tables->source, line, "the list is longer than the limit of %d bytes",
			      KEEL_MODULE_PERMISSIONS_MAX);
	tables->access_keys[index].class_name = class_name;
	tables->access_keys[index].permissions = permissions;
	tables->header.access_count++;
	return true;
}

static bool same_words(const struct node *one, const struct node *other)
{
	for (; one && other; one = one->next, other = other->next)
		if (one->word != other->word)
			return false;
	return one == other;
}

bool tables_access(struct tables *tables, unsigned int line, struct word *class_name,
		   const struct node *permissions, uint16_t *index)
{
	uint32_t hash = class_name->hash;

	for (const struct node *item = permissions; item; item = item->next)
		hash = hash * 31 + item->word->hash;
	for (;; hash++) {
		uint16_t *slot = &tables->access_slots[hash % ACCESS_SLOTS];

		if (!*slot) {
			*index = tables->header.access_count;
			*slot = *index + 1;
			return add_access(tables, line, class_name, permissions);
		}
		*index = *slot - 1;
		if (tables->access_keys[*index].class_name == class_name &&
		    same_words(tables->access_keys[*index].permissions, permissions))
			return true;
	}
}

bool tables_rule(struct tables *tables, unsigned int line, struct keel_module_rule rule)
{
	if (!has_room(tables, line, tables->header.rule_count, TABLES_RULES_MAX, "allow rules"))
		return false;
	tables->rules[tables->header.rule_count++] = rule;
	return true;
}

bool tables_transition(struct tables *tables, unsigned int line,
		       struct keel_module_transition transition)
{
	uint16_t *count = &tables->header.transition_count;

	for (const struct keel_module_transition *other = tables->transitions;
	     other < tables->transitions + *count; other++)
		if (other->source == transition.source && other->target == transition.target &&
		    other->access == transition.access &&
		    other->object_name == transition.object_name)
			return other->result == transition.result ||
			       refuse(tables->source, line,
				      "another transition for the same types gives '%s'",
				      &tables->names[tables->types[other->result].name]);
	if (!has_room(tables, line, *count, TABLES_TRANSITIONS_MAX, "type transitions"))
		return false;
	tables->transitions[(*count)++] = transition;
	return true;
}

static void *put_rules_by_source(const struct tables *tables, struct keel_module_rule *sorted)
{
	const struct keel_module_rule *end = tables->rules + tables->header.rule_count;
	uint16_t place[SOURCES + 1] = {0};

	for (const struct keel_module_rule *rule = tables->rules; rule < end; rule++)
		place[rule->source + 1]++;
	for (unsigned int source = 1; source < SOURCES; source++)
		place[source] += place[source - 1];
	for (const struct keel_module_rule *rule = tables->rules; rule < end; rule++)
		sorted[place[rule->source]++] = *rule;
	return sorted + tables->header.rule_count;
}

const struct keel_module_header *tables_finish(struct tables *tables, unsigned int line)
{
	struct keel_module_header *header = &tables->header;
	size_t types = header->type_count * sizeof(*tables->types);
	size_t imports = header->import_count * sizeof(*tables->imports);
	size_t accesses = header->access_count * sizeof(*tables->accesses);
	size_t rules = header->rule_count * sizeof(*tables->rules);
	size_t transitions = header->transition_count * sizeof(*tables->transitions);

	header->magic = KEEL_MODULE_MAGIC;
	header->version = KEEL_MODULE_VERSION;
	header->size = (uint32_t)(sizeof(*header) + types + imports + accesses + rules +
				  transitions + header->names_size);
	if (header->size > KEEL_MODULE_SIZE_MAX) {
		too_large(tables, line);
		return NULL;
	}

	void *image = allocate_raw(header->size);
	void *end = mempcpy(image, header, sizeof(*header));

	end = mempcpy(end, tables->types, types);
	end = mempcpy(end, tables->imports, imports);
	end = mempcpy(end, tables->accesses, accesses);
	end = put_rules_by_source(tables, end);
	end = mempcpy(end, tables->transitions, transitions);
	memcpy(end, tables->names, header->names_size);
	return image;
}
