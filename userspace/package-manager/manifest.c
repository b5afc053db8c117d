// SPDX-License-Identifier: BSD-3-Clause
/* The manifest, then its overlay, are read into drafts. Defaults are filled in only after both. */
#include "manifest.h"

#include "../module/memory.h"
#include "record.h"
#include "wishes.h"

#define PROGRAM_KEY "keel.program"
#define PROGRAM_DEFAULT "bin/main"
#define COMPILED_XML_MAGIC "\x03\x00\x08"

struct draft {
	struct component component;
	struct wishes wishes;
	const struct draft *target; /* of an alias */
	bool says_exported;
	bool removed;
};

struct reader {
	struct manifest *manifest;
	struct document document;
	struct mentions mentions;
	struct wishes wishes;
	struct draft application;
	struct draft *drafts[COMPONENTS_MAX];
	unsigned int count;
};

static const char *const guard_attributes[GUARDS] = {
	ANDROID("permission"), ANDROID("readPermission"), ANDROID("writePermission")};

static const struct xml *read_root(const struct source *source)
{
	if (!source->text)
		note_problem(source, 0, "the file is missing, and every app needs one");
	else if (source->size > sizeof(COMPILED_XML_MAGIC) &&
		 memcmp(source->text, COMPILED_XML_MAGIC, sizeof(COMPILED_XML_MAGIC)) == 0)
		note_problem(source, 1,
			     "this is compiled XML from an APK; decode it, as `apktool d` does");
	else
		return xml_parse(source, "manifest");
	return NULL;
}

static bool define(struct permission **end, const struct document *document,
		   const struct xml *element)
{
	const char *name = "";
	unsigned int count = 0;

	if (!read_name(document, element, ANDROID("name"), ".-", &name))
		return false;
	for (; *end && strcmp((*end)->name, name) != 0; end = &(*end)->next)
		count++;
	if (is_marked(element, "remove")) {
		*end = *end ? (*end)->next : NULL;
		return true;
	}
	if (count == PERMISSIONS_MAX)
		return refuse(document->source, element->line,
			      "more definitions of permissions than the limit of %d",
			      PERMISSIONS_MAX);
	if (*end && (*end)->source == document->source)
		return refuse(document->source, element->line,
			      "line %u already defines %s; keep one of them", (*end)->line, name);
	if (!*end) {
		*end = allocate(sizeof(**end));
		**end = (struct permission){.name = name, .protection = PROTECTION_NORMAL};
	}
	(*end)->source = document->source;
	(*end)->line = element->line;
	return read_protection(document, element, &(*end)->protection);
}

static bool read_program(const struct document *document, const struct xml *element,
			 struct component *component)
{
	const char *key = xml_attribute(element, ANDROID("name"));

	if (!key || strcmp(key, PROGRAM_KEY) != 0)
		return true;
	return read_name(document, element, ANDROID("value"), "./-", &component->program) &&
	       (is_plain_path(component->program) ||
		refuse(document->source, element->line,
		       "the program must be a path in the package, such as bin/main"));
}

/* What <application> and a component can both say. */
static bool read_settings(struct reader *reader, const struct xml *element, struct draft *draft)
{
	const struct document *document = &reader->document;
	struct component *component = &draft->component;

	if (document->source != reader->manifest->source && is_marked(element, "replace"))
		return refuse(document->source, element->line,
			      "an overlay cannot replace an element; to empty its list, put in it "
			      "<uses-permission tools:node=\"removeAll\"/>");
	if (!read_optional_name(document, element, ANDROID("process"), ".:", &component->process))
		return false;
	for (enum guard guard = 0; guard < GUARDS; guard++) {
		const char *text = xml_attribute(element, guard_attributes[guard]);

		if (text && !*text)
			component->guards[guard] = ""; /* none, whatever the default */
		else if (!read_optional_name(document, element, guard_attributes[guard], ".-",
					     &component->guards[guard]))
			return false;
	}
	for (const struct xml *child = element->first; child; child = child->next) {
		if (is_uses_permission(child) &&
		    !wishes_read(&draft->wishes, &reader->mentions, document, child))
			return false;
		if (xml_is(child, "meta-data") && !read_program(document, child, component))
			return false;
		if (xml_is(child, "intent-filter") && !draft->says_exported)
			component->exported = !xml_is(element, "provider");
	}
	return true;
}

static struct draft *find_draft(const struct reader *reader, const char *name)
{
	for (unsigned int i = 0; i < reader->count; i++)
		if (strcmp(reader->drafts[i]->component.name, name) == 0)
			return reader->drafts[i];
	return NULL;
}

static bool follow_alias(const struct reader *reader, const struct xml *element,
			 struct draft *alias)
{
	const struct document *document = &reader->document;
	const char *target = "";

	if (!read_name(document, element, ANDROID("targetActivity"), ".$", &target))
		return false;
	target = full_component_name(document->package, target);
	alias->target = find_draft(reader, target);
	if (!alias->target || strcmp(alias->target->component.kind, "activity") != 0)
		return refuse(
			document->source, element->line,
			"no activity %s comes before this alias; correct the name, or move the "
			"alias below it",
			target);
	alias->wishes.outer = &alias->target->wishes;
	return true;
}

static struct draft *add_draft(struct reader *reader, const struct xml *element, const char *name)
{
	const struct source *source = reader->document.source;
	struct draft *draft = find_draft(reader, name);

	if (draft) {
		note_problem(source, element->line, "line %u already declares %s; keep one of them",
			     draft->component.line, name);
		return NULL;
	}
	if (reader->count == COMPONENTS_MAX) {
		note_problem(source, element->line, "more components than the limit of %d",
			     COMPONENTS_MAX);
		return NULL;
	}
	draft = allocate(sizeof(*draft));
	draft->component =
		(struct component){.kind = element->name, .name = name, .line = element->line};
	draft->wishes.outer = &reader->application.wishes;
	reader->drafts[reader->count++] = draft;
	return !xml_is(element, "activity-alias") || is_marked(element, "remove") ||
			       follow_alias(reader, element, draft)
		       ? draft
		       : NULL;
}

/* An overlay adds no component, so a misspelt name cannot leave the real one unconfined. */
static struct draft *overlaid_draft(const struct reader *reader, const struct xml *element,
				    const char *name)
{
	struct draft *draft = find_draft(reader, name);

	if (draft && xml_is(element, draft->component.kind))
		return draft;
	note_problem(reader->document.source, element->line,
		     "the manifest has no <%s> called %s; use its element and its name",
		     element->name, name);
	return NULL;
}

static bool asks_for_any(const struct wishes *wishes)
{
	return memchr(wishes->asks, true, sizeof(wishes->asks));
}

static bool read_component(struct reader *reader, const struct xml *element)
{
	const struct document *document = &reader->document;
	const char *name = "";

	if (!read_name(document, element, ANDROID("name"), ".$", &name))
		return false;
	name = full_component_name(document->package, name);

	struct draft *draft = document->source == reader->manifest->source
				      ? add_draft(reader, element, name)
				      : overlaid_draft(reader, element, name);

	if (!draft)
		return false;

	struct component *component = &draft->component;

	draft->removed |= is_marked(element, "remove");
	draft->says_exported |= xml_attribute(element, ANDROID("exported")) != NULL;
	return read_flag(document, element, ANDROID("exported"), &component->exported) &&
	       read_flag(document, element, ANDROID("isolatedProcess"), &component->isolated) &&
	       read_settings(reader, element, draft) &&
	       (!component->isolated || !asks_for_any(&draft->wishes) ||
		refuse(document->source, element->line,
		       "an isolated process gets no permissions; remove its <uses-permission>, and "
		       "have the app lend it rights"));
}

static bool is_component(const struct xml *element)
{
	return xml_is(element, "activity") || xml_is(element, "activity-alias") ||
	       xml_is(element, "service") || xml_is(element, "receiver") ||
	       xml_is(element, "provider");
}

static bool read_application(struct reader *reader, const struct xml *application)
{
	if (!read_settings(reader, application, &reader->application))
		return false;
	for (const struct xml *child = application->first; child; child = child->next)
		if (is_component(child) && !read_component(reader, child))
			return false;
	return true;
}

static bool read_child(struct reader *reader, const struct xml *element)
{
	const struct document *document = &reader->document;
	unsigned int *target_sdk = &reader->manifest->target_sdk;

	if (is_uses_permission(element))
		return wishes_read(&reader->wishes, &reader->mentions, document, element);
	if (xml_is(element, "permission"))
		return define(&reader->manifest->definitions, document, element);
	if (xml_is(element, "uses-sdk"))
		return read_number(document, element, ANDROID("minSdkVersion"), target_sdk) &&
		       read_number(document, element, ANDROID("targetSdkVersion"), target_sdk);
	if (is_component(element))
		return refuse(document->source, element->line,
			      "this <%s> is outside <application>; move it in", element->name);
	return !xml_is(element, "application") || read_application(reader, element);
}

static bool read_document(struct reader *reader, const struct source *source,
			  const struct xml *root)
{
	reader->document.source = source;
	if (xml_attribute(root, ANDROID("sharedUserId")))
		return refuse(source, root->line,
			      "every app has a uid of its own; remove android:sharedUserId");
	if (!read_number(&reader->document, root, ANDROID("versionCode"),
			 &reader->manifest->version))
		return false;
	for (const struct xml *child = root->first; child; child = child->next)
		if (!read_child(reader, child))
			return false;
	return true;
}

static const char *either(const char *own, const char *fallback)
{
	return own ? own : fallback;
}

/* An alias's target comes first, so it has been filled in. */
static void fill_in(const struct reader *reader, struct draft *draft)
{
	const struct component *defaults =
		&(draft->target ? draft->target : &reader->application)->component;
	struct component *component = &draft->component;
	const char *guard = either(component->guards[GUARD_CALL], defaults->guards[GUARD_CALL]);

	component->program = either(component->program, defaults->program);
	component->process = either(draft->target ? NULL : component->process, defaults->process);
	if (*component->process == ':')
		component->process =
			format_text("%s%s", reader->manifest->package, component->process);
	for (enum guard which = 0; which < GUARDS; which++) {
		const char *name = either(component->guards[which], guard);

		component->guards[which] = name && *name ? name : NULL;
	}
	if (draft->target) {
		draft->removed |= draft->target->removed;
		component->isolated = defaults->isolated;
	}
}

static bool share_a_process(const struct component *one, const struct component *other)
{
	return !one->isolated && !other->isolated && strcmp(one->process, other->process) == 0;
}

static bool component_wants(const struct draft *draft, unsigned int place)
{
	return !draft->component.isolated && wishes_include(&draft->wishes, place);
}

static void list_components(struct reader *reader)
{
	struct component **end = &reader->manifest->components;
	unsigned int kept = 0, processes = 0;

	for (unsigned int i = 0; i < reader->count; i++) {
		struct draft *draft = reader->drafts[i];
		struct component *component = &draft->component;
		const struct component *peer = reader->manifest->components;

		fill_in(reader, draft);
		if (draft->removed)
			continue;
		while (peer && !share_a_process(peer, component))
			peer = peer->next;
		component->process_number = peer ? peer->process_number : processes++;
		reader->drafts[kept++] = draft;
		*end = component;
		end = &component->next;
	}
	reader->count = kept;
}

/* A process asks for all that its components do, since they share its memory. */
static void list_permissions(struct reader *reader)
{
	struct permission **end = &reader->manifest->permissions;
	size_t row = reader->mentions.count + 1, listed = 0;
	char *table = allocate(reader->count * row);

	for (unsigned int place = 0; place < reader->mentions.count; place++) {
		bool wanted = wishes_include(&reader->wishes, place);

		for (unsigned int i = 0; i < reader->count && !wanted; i++)
			wanted = component_wants(reader->drafts[i], place);
		if (!wanted)
			continue;
		for (unsigned int i = 0; i < reader->count; i++) {
			char *mark =
				&table[reader->drafts[i]->component.process_number * row + listed];

			*mark = *mark == '1' || component_wants(reader->drafts[i], place) ? '1'
											  : '0';
		}
		listed++;
		*end = reader->mentions.at[place];
		end = &(*end)->next;
	}
	for (struct component *it = reader->manifest->components; it; it = it->next)
		it->uses = &table[it->process_number * row];
}

static bool choose_package(struct manifest *manifest, const struct source *source,
			   const struct xml *root, const char *given)
{
	manifest->package = either(given, xml_attribute(root, "package"));
	if (given && !is_package_name(given))
		return decline("'%.200s' is not a package name such as org.example.app", given);
	return (manifest->package && is_package_name(manifest->package)) ||
	       refuse(source, root->line,
		      "<manifest> needs a package attribute of up to %d characters, such as "
		      "package=\"org.example.app\"; copy build.gradle's applicationId here or into "
		      "an overlay, or give `keel caps plan` --package",
		      PACKAGE_NAME_MAX);
}

bool manifest_merge(struct manifest *manifest, const struct source *source,
		    const struct source *overlay, const char *package)
{
	struct reader *reader = allocate(sizeof(*reader));
	const struct xml *root = read_root(source), *over = NULL;

	if (!root || (overlay && overlay->text && !(over = read_root(overlay))))
		return false;
	*manifest = (struct manifest){.source = source, .target_sdk = 1};
	if (!(over && xml_attribute(over, "package")
		      ? choose_package(manifest, overlay, over, package)
		      : choose_package(manifest, source, root, package)))
		return false;
	reader->manifest = manifest;
	reader->document.package = manifest->package;
	reader->application.component.process = manifest->package;
	reader->application.component.program = PROGRAM_DEFAULT;
	reader->application.wishes.outer = &reader->wishes;
	if (!read_document(reader, source, root) || (over && !read_document(reader, overlay, over)))
		return false;
	list_components(reader);
	list_permissions(reader);
	return true;
}

bool manifest_parse(struct manifest *manifest, const struct source *source)
{
	return manifest_merge(manifest, source, NULL, NULL);
}

bool manifest_definitions(const struct source *source, struct permission **definitions)
{
	const struct document document = {source, "android"};
	const struct xml *root = read_root(source);

	*definitions = NULL;
	for (const struct xml *child = root ? root->first : NULL; child; child = child->next)
		if (xml_is(child, "permission") && !define(definitions, &document, child))
			return false;
	return root != NULL;
}
