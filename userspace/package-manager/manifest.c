// SPDX-License-Identifier: BSD-3-Clause
#include "manifest.h"

#include <string.h>

#include "../module/memory.h"
#include "../module/xml.h"
#include "record.h"

#define ANDROID(name) "http://schemas.android.com/apk/res/android " name
#define APPLICATION_ID "${applicationId}"
#define PROGRAM_KEY "keel.program"
#define PROGRAM_DEFAULT "bin/main"
#define NAME_LENGTH_MAX 255

struct reader {
	struct manifest *manifest;
	const struct source *source;
	unsigned int components, permissions;
};

static const char *short_name(const char *attribute)
{
	return strchr(attribute, ' ') + 1;
}

/* Leaves *value alone if the attribute is absent, and then refuses if that is NULL. */
static bool read_name(const struct reader *reader, const struct xml *element, const char *attribute,
		      const char *punctuation, const char **value)
{
	const char *text = xml_attribute(element, attribute);

	if (!text)
		return *value || refuse(reader->source, element->line, "<%s> needs android:%s",
					element->name, short_name(attribute));

	const char *placeholder = strstr(text, APPLICATION_ID);

	if (placeholder)
		text = format_text("%.*s%s%s", (int)(placeholder - text), text,
				   reader->manifest->package, placeholder + strlen(APPLICATION_ID));
	*value = text;
	return (is_word(text, punctuation) && strlen(text) <= NAME_LENGTH_MAX) ||
	       refuse(reader->source, element->line,
		      "android:%s is '%.100s'; write out a name of up to %d letters, digits and "
		      "_%s",
		      short_name(attribute), text, NAME_LENGTH_MAX, punctuation);
}

static bool read_number(const struct reader *reader, const struct xml *element,
			const char *attribute, unsigned int *number)
{
	const char *text = xml_attribute(element, attribute);

	return !text || parse_number(text, number) ||
	       refuse(reader->source, element->line, "android:%s must be a number, not '%.60s'",
		      short_name(attribute), text);
}

static bool add_permission(struct reader *reader, const struct xml *element)
{
	struct permission *permission = allocate(sizeof(*permission));
	struct permission **end = &reader->manifest->permissions;

	permission->line = element->line;
	if (!read_name(reader, element, ANDROID("name"), ".-", &permission->name))
		return false;
	for (; *end; end = &(*end)->next)
		if (strcmp((*end)->name, permission->name) == 0)
			return true;
	*end = permission;
	return ++reader->permissions <= PERMISSIONS_MAX ||
	       refuse(reader->source, element->line, "more permissions than the limit of %d",
		      PERMISSIONS_MAX);
}

static bool is_permission(const struct xml *element)
{
	return xml_is(element, "uses-permission") || xml_is(element, "uses-permission-sdk-23") ||
	       xml_is(element, "uses-permission-sdk-m");
}

/* What <application> says is the default for each of its components. */
static bool read_settings(struct reader *reader, const struct xml *element,
			  struct component *component)
{
	if (!read_name(reader, element, ANDROID("process"), ".:", &component->process))
		return false;
	if (*component->process == ':')
		component->process =
			format_text("%s%s", reader->manifest->package, component->process);
	for (const struct xml *child = element->first; child; child = child->next) {
		const char *key = xml_attribute(child, ANDROID("name"));

		if (is_permission(child) && !add_permission(reader, child))
			return false;
		if (!xml_is(child, "meta-data") || !key || strcmp(key, PROGRAM_KEY) != 0)
			continue;
		component->program = NULL;
		if (!read_name(reader, child, ANDROID("value"), "./-", &component->program))
			return false;
		if (!is_plain_path(component->program))
			return refuse(
				reader->source, child->line,
				"the program must be a path in the package, such as bin/main");
	}
	return true;
}

static bool follow_alias(const struct reader *reader, const struct xml *element,
			 struct component *alias)
{
	const char *target = NULL;

	if (!read_name(reader, element, ANDROID("targetActivity"), ".$", &target))
		return false;
	target = full_component_name(reader->manifest->package, target);
	for (const struct component *other = reader->manifest->components; other;
	     other = other->next) {
		if (strcmp(other->name, target) == 0 && strcmp(other->kind, "activity") == 0) {
			alias->process = other->process;
			alias->program = other->program;
			return true;
		}
	}
	return refuse(reader->source, element->line, "no activity %s comes before this alias",
		      target);
}

static bool add_component(struct reader *reader, const struct xml *element,
			  const struct component *defaults)
{
	struct component *component = allocate(sizeof(*component));
	struct component **end = &reader->manifest->components;
	const char *isolated = xml_attribute(element, ANDROID("isolatedProcess"));

	*component = *defaults;
	component->kind = element->name;
	component->line = element->line;
	component->isolated = isolated && strcmp(isolated, "true") == 0;
	if (isolated && !component->isolated && strcmp(isolated, "false") != 0)
		return refuse(reader->source, element->line,
			      "android:isolatedProcess must be true or false, not '%.60s'",
			      isolated);
	if (!read_name(reader, element, ANDROID("name"), ".$", &component->name) ||
	    !read_settings(reader, element, component) ||
	    (xml_is(element, "activity-alias") && !follow_alias(reader, element, component)))
		return false;
	component->name = full_component_name(reader->manifest->package, component->name);
	for (; *end; end = &(*end)->next)
		if (strcmp((*end)->name, component->name) == 0)
			return refuse(reader->source, element->line, "line %u already declares %s",
				      (*end)->line, component->name);
	*end = component;
	return ++reader->components <= COMPONENTS_MAX ||
	       refuse(reader->source, element->line, "more components than the limit of %d",
		      COMPONENTS_MAX);
}

static bool is_component(const struct xml *element)
{
	return xml_is(element, "activity") || xml_is(element, "activity-alias") ||
	       xml_is(element, "service") || xml_is(element, "receiver") ||
	       xml_is(element, "provider");
}

static bool read_application(struct reader *reader, const struct xml *application)
{
	struct component defaults = {.process = reader->manifest->package,
				     .program = PROGRAM_DEFAULT};

	if (!read_settings(reader, application, &defaults))
		return false;
	for (const struct xml *child = application->first; child; child = child->next)
		if (is_component(child) && !add_component(reader, child, &defaults))
			return false;
	return true;
}

static bool read_child(struct reader *reader, const struct xml *element)
{
	unsigned int *target_sdk = &reader->manifest->target_sdk;

	if (is_permission(element))
		return add_permission(reader, element);
	if (xml_is(element, "uses-sdk"))
		return read_number(reader, element, ANDROID("minSdkVersion"), target_sdk) &&
		       read_number(reader, element, ANDROID("targetSdkVersion"), target_sdk);
	return !xml_is(element, "application") || read_application(reader, element);
}

bool manifest_parse(struct manifest *manifest, const struct source *source)
{
	struct reader reader = {.manifest = manifest, .source = source};

	if (!source->text)
		return refuse(source, 0, "the file is missing, and every app needs one");

	const struct xml *root = xml_parse(source, "manifest");

	if (!root)
		return false;
	*manifest = (struct manifest){
		.source = source, .package = xml_attribute(root, "package"), .target_sdk = 1};
	if (!manifest->package || !is_package_name(manifest->package))
		return refuse(
			source, root->line,
			"<manifest> needs a package attribute of up to %d characters, such as "
			"package=\"org.example.app\"",
			PACKAGE_NAME_MAX);
	if (xml_attribute(root, ANDROID("sharedUserId")))
		return refuse(source, root->line,
			      "every app has a uid of its own; remove android:sharedUserId");
	if (!read_number(&reader, root, ANDROID("versionCode"), &manifest->version))
		return false;
	for (const struct xml *child = root->first; child; child = child->next)
		if (!read_child(&reader, child))
			return false;
	return true;
}
