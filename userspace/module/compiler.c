// SPDX-License-Identifier: BSD-3-Clause
#include "compiler.h"

#include <ctype.h>
#include <string.h>

#include "memory.h"
#include "tables.h"

#define FIRST_ATTRIBUTE KEEL_MODULE_ATTRIBUTE(0)
#define FIRST_IMPORT KEEL_MODULE_IMPORT(0)
#define DOMAIN_MACROS (KEEL_MODULE_MACROS & ~KEEL_MODULE_APPDATAFILE)

enum keyword {
	KEYWORD_NONE,
	KEYWORD_TYPE,
	KEYWORD_TYPEATTRIBUTE,
	KEYWORD_CALL,
	KEYWORD_TYPEATTRIBUTESET,
	KEYWORD_TYPEBOUNDS,
	KEYWORD_TYPETRANSITION,
	KEYWORD_ALLOW,
	STATEMENT_END,
	KEYWORD_SELF = STATEMENT_END,
	KEYWORD_OPERATOR,
};

struct type_notes {
	unsigned int line, bound_line, macro_line;
	enum type_family family;
};

struct compiler {
	const struct source *source;
	const char *block;
	size_t block_length;
	struct tables *tables;
	const struct keel_module_header *image;
	unsigned int attribute_count;
	struct {
		const struct node *declaration;
		uint64_t holders; /* the attributes that hold this one */
	} attributes[KEEL_MODULE_ATTRIBUTES_MAX];
	struct type_notes types[KEEL_MODULE_TYPES_MAX];
	struct words words;
};

const char *block_name(const char *package)
{
	char *block = copy_text(package, strlen(package));

	for (char *dot = block; (dot = strchr(dot, '.'));)
		*dot = '_';
	return block;
}

static const char *type_name(const struct compiler *c, unsigned int type)
{
	return &c->tables->names[c->tables->types[type].name];
}

/* Names */

static const char *within_block(const struct compiler *c, const char *name)
{
	bool inside = strncmp(name, c->block, c->block_length) == 0 && name[c->block_length] == '.';

	return inside ? name + c->block_length + 1 : NULL;
}

static bool resolve_dotted(struct compiler *c, const struct node *node, uint16_t *reference)
{
	const char *name = node->word->text + (node->word->text[0] == '.');
	const char *own = within_block(c, name);

	if (!strchr(name, '.'))
		return tables_import(c->tables, node->line, cil_word(&c->words, name), reference);
	if (!own)
		return refuse(c->source, node->line,
			      "'%s' is in another block; a module names only its own types and the "
			      "system's",
			      name);

	uint16_t local = cil_word(&c->words, own)->local;

	*reference = local - 1;
	return local || refuse(c->source, node->line, "the module does not declare '%s'", own);
}

static bool resolve_target(struct compiler *c, const struct node *node, uint16_t *reference)
{
	struct word *word = node->word;

	if (word->local)
		*reference = word->local - 1;
	else if (word->keyword == KEYWORD_SELF)
		*reference = KEEL_MODULE_SELF;
	else if (strchr(word->text, '.'))
		return resolve_dotted(c, node, reference);
	else
		return tables_import(c->tables, node->line, word, reference);
	return true;
}

/* Resolves a name that must be the module's own, and a type if `end` is FIRST_ATTRIBUTE. */
static bool resolve_own(struct compiler *c, const struct node *node, uint16_t end, const char *role,
			uint16_t *reference)
{
	*reference = node->word->local - 1;
	if (!node->word->local && strchr(node->word->text, '.') &&
	    !resolve_dotted(c, node, reference))
		return false;
	return *reference < end ||
	       refuse(c->source, node->line,
		      "%s must be a type%s that this module declares; '%s' is not", role,
		      end == FIRST_ATTRIBUTE ? "" : " or attribute", node->word->text);
}

static bool import(struct compiler *c, unsigned int line, const char *name, uint16_t *reference)
{
	return tables_import(c->tables, line, cil_word(&c->words, name), reference);
}

/* Declarations */

static bool is_fresh_name(const struct compiler *c, unsigned int line, const struct word *word)
{
	if (word->local >= FIRST_ATTRIBUTE + 1)
		return refuse(c->source, line, "'%s' is already declared on line %u", word->text,
			      c->attributes[word->local - 1 - FIRST_ATTRIBUTE].declaration->line);
	if (word->local)
		return refuse(c->source, line, "'%s' is already declared on line %u", word->text,
			      c->types[word->local - 1].line);
	if (word->keyword >= KEYWORD_SELF)
		return refuse(c->source, line, "'%s' is a reserved word", word->text);
	if (!isalpha((unsigned char)*word->text) || !is_word(word->text, "-"))
		return refuse(c->source, line,
			      "'%s' must be a letter and then letters, digits, '_' or '-'",
			      word->text);
	return c->block_length + 1 + word->length <= KEEL_MODULE_NAME_MAX ||
	       refuse(c->source, line, "with the block's, this name is longer than the limit of %d",
		      KEEL_MODULE_NAME_MAX);
}

static bool add_type(struct compiler *c, unsigned int line, struct word *word)
{
	uint16_t type = c->tables->header.type_count;

	if (!is_fresh_name(c, line, word))
		return false;
	if (type == KEEL_MODULE_TYPES_MAX)
		return refuse(c->source, line,
			      "more types than the limit of %d, _tmpfs ones included",
			      KEEL_MODULE_TYPES_MAX);
	c->tables->header.type_count++;
	c->tables->types[type] = (struct keel_module_type){0};
	c->types[type].line = line;
	word->local = type + 1;
	return tables_name(c->tables, line, word, &c->tables->types[type].name);
}

static bool declare_type(struct compiler *c, const struct node *name)
{
	return add_type(c, name->line, name->word);
}

static bool declare_attribute(struct compiler *c, const struct node *name)
{
	if (!is_fresh_name(c, name->line, name->word))
		return false;
	if (c->attribute_count == KEEL_MODULE_ATTRIBUTES_MAX)
		return refuse(c->source, name->line, "more attributes than the limit of %d",
			      KEEL_MODULE_ATTRIBUTES_MAX);
	c->attributes[c->attribute_count].declaration = name;
	name->word->local = (uint16_t)(KEEL_MODULE_ATTRIBUTE(c->attribute_count++) + 1);
	return true;
}

/* Macros. The monitor derives a type's system attributes from its macro bits. */

static bool macro_access(struct compiler *c, unsigned int line, const char *class_name,
			 const char *const *permissions, uint16_t *index)
{
	struct node *first = NULL, **end = &first;

	for (; permissions && *permissions; permissions++) {
		*end = allocate(sizeof(**end));
		(*end)->word = cil_word(&c->words, *permissions);
		(*end)->line = line;
		end = &(*end)->next;
	}
	return tables_access(c->tables, line, cil_word(&c->words, class_name), first, index);
}

/* An app domain's shared memory gets a type of its own, DOMAIN_tmpfs. */
static bool add_tmpfs_type(struct compiler *c, unsigned int line, uint16_t domain)
{
	static const char *const use[] = {"execute", "getattr", "map", "read", "write", NULL};
	static const char *const search[] = {"getattr", "search", NULL};
	uint16_t type = c->tables->header.type_count;
	struct keel_module_transition create = {.source = domain, .result = type};
	struct keel_module_rule files = {.source = domain, .target = type};
	struct keel_module_rule folders = {.source = domain};
	char name[KEEL_MODULE_NAME_MAX + sizeof("_tmpfs")];

	memcpy(stpcpy(name, type_name(c, domain)), "_tmpfs", sizeof("_tmpfs"));
	if (!add_type(c, line, cil_word(&c->words, name)) ||
	    !import(c, line, KEEL_MODULE_TMPFS_BOUND, &c->tables->types[type].bound) ||
	    !import(c, line, "tmpfs", &create.target) ||
	    !macro_access(c, line, "file", NULL, &create.access) ||
	    !macro_access(c, line, "file", use, &files.access) ||
	    !macro_access(c, line, "dir", search, &folders.access))
		return false;
	c->types[type].bound_line = line;
	c->types[type].family = FAMILY_TMPFS;
	folders.target = create.target;
	return tables_transition(c->tables, line, create) && tables_rule(c->tables, line, files) &&
	       tables_rule(c->tables, line, folders);
}

static uint32_t macro_bits(const char *name)
{
	static const struct {
		const char *name;
		uint32_t bits;
	} macros[] = {
		{"mt_appdatafile", KEEL_MODULE_APPDATAFILE},
		{"md_appdomain", KEEL_MODULE_APPDOMAIN},
		{"md_untrusteddomain", DOMAIN_MACROS},
		{"md_netdomain", KEEL_MODULE_NETDOMAIN},
		{"md_bluetoothdomain", KEEL_MODULE_BLUETOOTHDOMAIN},
	};

	for (size_t i = 0; i < sizeof(macros) / sizeof(*macros); i++)
		if (strcmp(name + (*name == '.'), macros[i].name) == 0)
			return macros[i].bits;
	return 0;
}

static bool call_macro(struct compiler *c, const struct node *macro)
{
	const struct node *arguments = macro->next;
	uint32_t bits = macro_bits(macro->word->text);
	uint16_t type;

	if (!bits)
		return refuse(c->source, macro->line,
			      "unknown macro '%s'; there are md_appdomain, md_netdomain, "
			      "md_bluetoothdomain, md_untrusteddomain and mt_appdatafile",
			      macro->word->text);
	if (arguments->count != 1 || !arguments->first->word)
		return refuse(c->source, macro->line, "%s takes one type", macro->word->text);
	if (!resolve_own(c, arguments->first, FIRST_ATTRIBUTE, "a macro's argument", &type))
		return false;

	uint32_t added = bits & ~c->tables->types[type].macros;

	c->tables->types[type].macros |= bits;
	c->types[type].macro_line = macro->line;
	return !(added & KEEL_MODULE_APPDOMAIN) || add_tmpfs_type(c, macro->line, type);
}

/* Attributes, bounds and rules */

static bool is_flat(const struct compiler *c, const struct node *list, const char *things)
{
	for (const struct node *item = list->first; item; item = item->next)
		if (!item->word || item->word->keyword == KEYWORD_OPERATOR)
			return refuse(c->source, item->line,
				      "list the %s one by one; a module may not use expressions",
				      things);
	return list->first || refuse(c->source, list->line, "the list of %s is empty", things);
}

static uint64_t holders_of(const struct compiler *c, uint64_t attributes)
{
	uint64_t all = attributes;

	for (; attributes; attributes &= attributes - 1)
		all |= c->attributes[__builtin_ctzll(attributes)].holders;
	return all;
}

/* Keeps `holders` transitive, so that a cycle shows on the line that closes it. */
static bool nest_attribute(struct compiler *c, const struct node *member, unsigned int inner,
			   uint64_t outer)
{
	uint64_t gained = holders_of(c, outer);

	if (gained >> inner & 1)
		return refuse(c->source, member->line, "attribute '%s' would hold itself",
			      member->word->text);
	for (unsigned int i = 0; i < c->attribute_count; i++)
		if (i == inner || c->attributes[i].holders >> inner & 1)
			c->attributes[i].holders |= gained;
	return true;
}

static bool fill_attribute(struct compiler *c, const struct node *name)
{
	const struct node *members = name->next;
	uint16_t attribute = name->word->local - 1, member;

	if (!name->word->local && strchr(name->word->text, '.') &&
	    !resolve_dotted(c, name, &attribute))
		return false;
	if (attribute < FIRST_ATTRIBUTE || attribute >= FIRST_IMPORT)
		return refuse(c->source, name->line,
			      "'%s' is not an attribute that this module declares; only the macros "
			      "join the system's",
			      name->word->text);
	if (!members->word && !is_flat(c, members, "members"))
		return false;

	uint64_t bit = UINT64_C(1) << (attribute - FIRST_ATTRIBUTE);

	for (const struct node *item = members->word ? members : members->first; item;
	     item = item->next) {
		if (!resolve_own(c, item, FIRST_IMPORT, "a member", &member))
			return false;
		if (member < FIRST_ATTRIBUTE)
			c->tables->types[member].attributes |= bit;
		else if (!nest_attribute(c, item, member - FIRST_ATTRIBUTE, bit))
			return false;
	}
	return true;
}

static enum type_family system_family(const char *name)
{
	name += *name == '.';
	if (strcmp(name, KEEL_MODULE_FILE_BOUND) == 0)
		return FAMILY_FILE;
	return strcmp(name, KEEL_MODULE_DOMAIN_BOUND) == 0 ? FAMILY_DOMAIN : FAMILY_NONE;
}

static bool bound_type(struct compiler *c, const struct node *parent)
{
	uint16_t bound, type;

	if (!resolve_own(c, parent->next, FIRST_ATTRIBUTE, "what is bounded", &type) ||
	    !resolve_target(c, parent, &bound))
		return false;

	struct type_notes *notes = &c->types[type];
	enum type_family family =
		bound >= FIRST_IMPORT ? system_family(parent->word->text) : FAMILY_NONE;

	if (bound >= FIRST_ATTRIBUTE && !family)
		return refuse(
			c->source, parent->line,
			"'%s' cannot be a bound; use untrusted_app, app_data_file or one of the "
			"module's types",
			parent->word->text);
	if (notes->bound_line && c->tables->types[type].bound != bound)
		return refuse(c->source, parent->line, "'%s' already has a bound, from line %u",
			      type_name(c, type), notes->bound_line);
	c->tables->types[type].bound = bound;
	notes->bound_line = parent->line;
	notes->family = family;
	return true;
}

static bool add_transition(struct compiler *c, const struct node *source)
{
	const struct node *target = source->next, *class_name = target->next;
	const struct node *object = class_name->next->next ? class_name->next : NULL;
	const struct node *result = object ? object->next : class_name->next;
	struct keel_module_transition rule = {0};

	if (object && strcmp(object->word->text, "*") != 0 &&
	    !tables_name(c->tables, object->line, object->word, &rule.object_name))
		return false;
	return resolve_own(c, source, FIRST_IMPORT, "a transition's source", &rule.source) &&
	       resolve_target(c, target, &rule.target) &&
	       tables_access(c->tables, class_name->line, class_name->word, NULL, &rule.access) &&
	       resolve_own(c, result, FIRST_ATTRIBUTE, "a transition's result", &rule.result) &&
	       tables_transition(c->tables, source->line, rule);
}

static bool add_allow(struct compiler *c, const struct node *source)
{
	const struct node *target = source->next, *access = target->next;
	const struct node *class_name = access->first;
	struct keel_module_rule rule;

	if (access->count != 2 || !class_name->word || class_name->next->word)
		return refuse(c->source, access->line, "expected (CLASS (PERMISSION...))");
	return resolve_own(c, source, FIRST_IMPORT, "a rule's source", &rule.source) &&
	       resolve_target(c, target, &rule.target) &&
	       is_flat(c, class_name->next, "permissions") &&
	       tables_access(c->tables, access->line, class_name->word, class_name->next->first,
			     &rule.access) &&
	       tables_rule(c->tables, source->line, rule);
}

/* Statements. A name may be used before it is declared, so they are taken in three passes. */

static const struct statement {
	const char *keyword;
	const char *shape, *other_shape; /* w for a word, l for a list */
	const char *usage;
	unsigned int pass;
	bool (*compile)(struct compiler *c, const struct node *arguments);
} statements[STATEMENT_END] = {
	[KEYWORD_TYPE] = {"type", "w", "w", "NAME", 0, declare_type},
	[KEYWORD_TYPEATTRIBUTE] = {"typeattribute", "w", "w", "NAME", 0, declare_attribute},
	[KEYWORD_CALL] = {"call", "wl", "wl", "MACRO (TYPE)", 1, call_macro},
	[KEYWORD_TYPEATTRIBUTESET] = {"typeattributeset", "wl", "ww", "ATTRIBUTE (MEMBER...)", 2,
				      fill_attribute},
	[KEYWORD_TYPEBOUNDS] = {"typebounds", "ww", "ww", "BOUND TYPE", 2, bound_type},
	[KEYWORD_TYPETRANSITION] = {"typetransition", "wwww", "wwwww",
				    "SOURCE TARGET CLASS [NAME] RESULT", 2, add_transition},
	[KEYWORD_ALLOW] = {"allow", "wwl", "wwl", "SOURCE TARGET (CLASS (PERMISSION...))", 2,
			   add_allow},
};

static void learn_keywords(struct words *words)
{
	static const char *const operators[] = {"all", "and", "not", "or", "xor"};

	for (enum keyword keyword = KEYWORD_TYPE; keyword < STATEMENT_END; keyword++)
		cil_word(words, statements[keyword].keyword)->keyword = keyword;
	for (size_t i = 0; i < sizeof(operators) / sizeof(*operators); i++)
		cil_word(words, operators[i])->keyword = KEYWORD_OPERATOR;
	cil_word(words, "self")->keyword = KEYWORD_SELF;
}

static bool has_shape(const struct node *item, const char *shape)
{
	for (; item && *shape == (item->word ? 'w' : 'l'); item = item->next)
		shape++;
	return !item && !*shape;
}

static bool check_statement(const struct compiler *c, const struct node *list)
{
	const struct node *head = list->first;

	if (!head || !head->word)
		return refuse(c->source, list->line, "expected a statement, such as (type NAME)");
	if (head->word->keyword == KEYWORD_NONE || head->word->keyword >= STATEMENT_END)
		return refuse(c->source, list->line,
			      "a module may not use '%s'; it may use type, typeattribute, "
			      "typeattributeset, typebounds, typetransition, allow and call",
			      head->word->text);

	const struct statement *statement = &statements[head->word->keyword];

	return has_shape(head->next, statement->shape) ||
	       has_shape(head->next, statement->other_shape) ||
	       refuse(c->source, list->line, "expected (%s %s)", statement->keyword,
		      statement->usage);
}

static bool compile_statements(struct compiler *c, const struct node *first)
{
	for (unsigned int pass = 0; pass < 3; pass++) {
		for (const struct node *list = first; list; list = list->next) {
			if (pass == 0 && !check_statement(c, list))
				return false;

			const struct statement *statement = &statements[list->first->word->keyword];

			if (statement->pass == pass && !statement->compile(c, list->first->next))
				return false;
		}
	}
	return true;
}

static bool finish_type(struct compiler *c, unsigned int type)
{
	struct keel_module_type *types = c->tables->types;
	struct type_notes *notes = &c->types[type];
	unsigned int top = type;

	for (unsigned int depth = 1; c->types[top].bound_line && types[top].bound < FIRST_ATTRIBUTE;
	     depth++) {
		top = types[top].bound;
		if (depth == KEEL_MODULE_DEPTH_MAX || c->types[top].family == FAMILY_TMPFS)
			return refuse(
				c->source, notes->bound_line,
				"the bounds of '%s' must reach untrusted_app or app_data_file "
				"within %d steps, with no cycle",
				type_name(c, type), KEEL_MODULE_DEPTH_MAX);
	}
	if (!c->types[top].bound_line)
		return refuse(
			c->source, c->types[top].line,
			"'%s' has no bound; add a typebounds by untrusted_app or app_data_file",
			type_name(c, top));
	notes->family = c->types[top].family;
	if (types[type].macros & DOMAIN_MACROS && notes->family != FAMILY_DOMAIN)
		return refuse(c->source, notes->macro_line,
			      "md_ macros are for domains, and untrusted_app does not bound '%s'",
			      type_name(c, type));
	if (types[type].macros & KEEL_MODULE_APPDATAFILE && notes->family != FAMILY_FILE)
		return refuse(c->source, notes->macro_line,
			      "mt_appdatafile is for files, and app_data_file does not bound '%s'",
			      type_name(c, type));
	types[type].attributes = holders_of(c, types[type].attributes);
	return true;
}

static bool compile_file(struct compiler *c, const struct node *file, const char *package)
{
	const struct node *block = file->first;

	if (!block || block->count < 2 || !block->first->word || !block->first->next->word ||
	    strcmp(block->first->word->text, "block") != 0)
		return refuse(c->source, block ? block->line : 1, "expected (block %s ...)",
			      c->block);
	if (block->next)
		return refuse(c->source, block->next->line,
			      "nothing may follow the module's one block");

	const struct node *name = block->first->next;

	if (strcmp(name->word->text, c->block) != 0)
		return refuse(c->source, name->line, "the block of package %s must be named %s",
			      package, c->block);
	if (!tables_name(c->tables, name->line, cil_word(&c->words, package),
			 &c->tables->header.package) ||
	    !compile_statements(c, name->next))
		return false;
	for (unsigned int type = 0; type < c->tables->header.type_count; type++)
		if (!finish_type(c, type))
			return false;
	c->image = tables_finish(c->tables, block->line);
	return c->image != NULL;
}

struct compiler *compile_cil(struct source *source, const char *package,
			     const struct base_policy *base)
{
	struct compiler *c = allocate(sizeof(*c));

	c->source = source;
	c->block = block_name(package);
	c->block_length = strlen(c->block);
	c->tables = tables_new(source, base);
	learn_keywords(&c->words);

	const struct node *file = cil_parse(source, &c->words);

	return file && compile_file(c, file, package) ? c : NULL;
}

const struct keel_module_header *compiled_image(const struct compiler *compiler)
{
	return compiler->image;
}

enum type_family compiled_family(struct compiler *compiler, const char *name)
{
	const char *own = within_block(compiler, name);
	uint16_t local = own && strlen(own) <= KEEL_MODULE_NAME_MAX
				 ? cil_word(&compiler->words, own)->local
				 : 0;

	return local && local <= FIRST_ATTRIBUTE ? compiler->types[local - 1].family : FAMILY_NONE;
}
