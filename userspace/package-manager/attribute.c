// SPDX-License-Identifier: BSD-3-Clause
#include "attribute.h"

#include <ctype.h>
#include <stdlib.h>

#include "../module/memory.h"

#define NAME_LENGTH_MAX 255
#define COMPILED_BASE_MASK 0xfU

static const char *short_name(const char *attribute)
{
	return strchr(attribute, ' ') + 1;
}

static bool refuse_value(const struct document *document, const struct xml *element,
			 const char *attribute, const char *expected)
{
	const char *text = xml_attribute(element, attribute);

	if (*text == '@' || strstr(text, "${"))
		return refuse(
			document->source, element->line,
			"android:%s is '%.100s', which only Android's build can fill in; write "
			"out %s",
			short_name(attribute), text, expected);
	return refuse(document->source, element->line, "android:%s is '%.100s'; write out %s",
		      short_name(attribute), text, expected);
}

static const char *expand(const char *text, const char *placeholder, const char *package)
{
	for (const char *at; strlen(text) <= NAME_LENGTH_MAX && (at = strstr(text, placeholder));)
		text = format_text("%.*s%s%s", (int)(at - text), text, package,
				   at + strlen(placeholder));
	return text;
}

bool read_optional_name(const struct document *document, const struct xml *element,
			const char *attribute, const char *punctuation, const char **value)
{
	const char *text = xml_attribute(element, attribute);

	if (!text)
		return true;
	text = expand(text, "${applicationId}", document->package);
	*value = text = expand(text, "${packageName}", document->package);
	/* A record writes "-" for no name. */
	return (is_word(text, punctuation) && *text != '-' && strlen(text) <= NAME_LENGTH_MAX) ||
	       refuse_value(document, element, attribute,
			    format_text("a name of up to %d letters, digits and _%s",
					NAME_LENGTH_MAX, punctuation));
}

bool read_name(const struct document *document, const struct xml *element, const char *attribute,
	       const char *punctuation, const char **value)
{
	if (!xml_attribute(element, attribute))
		return refuse(document->source, element->line,
			      "<%s> needs android:%s, with "
			      "xmlns:android=\"http://schemas.android.com/apk/res/android\"",
			      element->name, short_name(attribute));
	return read_optional_name(document, element, attribute, punctuation, value);
}

bool read_number(const struct document *document, const struct xml *element, const char *attribute,
		 unsigned int *number)
{
	const char *text = xml_attribute(element, attribute);

	return !text || parse_number(text, number) ||
	       refuse_value(document, element, attribute, "a number");
}

bool read_flag(const struct document *document, const struct xml *element, const char *attribute,
	       bool *flag)
{
	const char *text = xml_attribute(element, attribute);

	if (!text)
		return true;
	*flag = strcasecmp(text, "true") == 0;
	return *flag || strcasecmp(text, "false") == 0 ||
	       refuse_value(document, element, attribute, "true or false");
}

static enum protection base_level(const char *word)
{
	/* In the order of their compiled values, which decoders print. */
	static const char *const names[] = {"normal", "dangerous", "signature", "signatureOrSystem",
					    "internal"};
	unsigned long number = strtoul(word, NULL, 0) & COMPILED_BASE_MASK;

	for (unsigned int i = 0; i < sizeof(names) / sizeof(*names); i++)
		if (isdigit((unsigned char)*word) ? number == i : strcmp(word, names[i]) == 0)
			return i < 2 ? PROTECTION_NORMAL + i : PROTECTION_SIGNATURE;
	return PROTECTION_UNDEFINED;
}

/* The flags beside the base, such as privileged, only add ways to get it. None is honoured. */
bool read_protection(const struct document *document, const struct xml *element,
		     enum protection *protection)
{
	const char *text = xml_attribute(element, ANDROID("protectionLevel"));

	if (!text)
		return true;
	*protection = PROTECTION_UNDEFINED;
	for (char *rest = copy_text(text, strlen(text)); rest;) {
		enum protection level = base_level(strsep(&rest, "| "));

		if (level > *protection)
			*protection = level;
	}
	return *protection != PROTECTION_UNDEFINED ||
	       refuse_value(document, element, ANDROID("protectionLevel"),
			    "normal, dangerous or signature");
}

bool is_marked(const struct xml *element, const char *action)
{
	const char *text = xml_attribute(element, TOOLS("node"));

	return text && strcmp(text, action) == 0;
}
