// SPDX-License-Identifier: BSD-3-Clause
#include "seapp_contexts.h"

#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

#include "memory.h"

#define OWNER_CATEGORIES "c512,c768" /* Android's user 0, the only one here */
#define VALUE_LENGTH_MAX 255

const char *const seapp_key_names[SEAPP_KEYS] = {
	"isSystemServer", "isEphemeralApp", "isV2App", "isOwner",   "user",
	"seinfo",	  "name",	    "path",    "isPrivApp", "minTargetSdkVersion",
	"fromRunAs",	  "domain",	    "type",    "levelFrom", "level",
};

static bool same(const char *value, const char *other)
{
	return value && other ? strcasecmp(value, other) == 0 : value == other;
}

/* What a value should have been, or NULL if it is. */
static const char *expectation(enum seapp_key key, const char *value)
{
	unsigned int number;

	switch (key) {
	case SEAPP_USER:
	case SEAPP_NAME:
	case SEAPP_PATH:
		return is_word(value, ".:/-*") && strcspn(value, "*") + 1 >= strlen(value)
			       ? NULL
			       : "a name, with * only at its end";
	case SEAPP_SEINFO:
	case SEAPP_DOMAIN:
	case SEAPP_TYPE:
		return is_word(value, ".-") ? NULL : "a name";
	case SEAPP_MIN_TARGET_SDK:
		return parse_number(value, &number) ? NULL : "a number";
	case SEAPP_LEVEL_FROM:
		return same(value, "all") || same(value, "app") || same(value, "user") ||
				       same(value, "none")
			       ? NULL
			       : "all, app, user or none";
	case SEAPP_LEVEL:
		return is_word(value, ":,.") ? NULL : "a level such as s0:c1";
	default:
		return same(value, "true") || same(value, "false") ? NULL : "true or false";
	}
}

static bool parse_pair(const struct source *source, struct seapp_line *line, char *name)
{
	char *value = strchr(name, '=');
	enum seapp_key key = 0;

	if (!value)
		return refuse(source, line->number, "expected KEY=VALUE, not '%.60s'", name);
	*value++ = '\0';
	while (key < SEAPP_KEYS && ((*name | ' ') != *seapp_key_names[key] ||
				    strcasecmp(name, seapp_key_names[key]) != 0))
		key++;
	if (key == SEAPP_KEYS)
		return refuse(source, line->number, "unknown key '%.60s'", name);
	if (line->values[key])
		return refuse(source, line->number, "%s is given twice", name);
	if (strlen(value) > VALUE_LENGTH_MAX)
		return refuse(source, line->number, "%s is longer than the limit of %d characters",
			      name, VALUE_LENGTH_MAX);

	const char *expected = expectation(key, value);

	if (expected)
		return refuse(source, line->number, "%s must be %s, not '%.60s'", name, expected,
			      value);
	line->values[key] = value;
	for (unsigned int i = 0; key < SEAPP_SELECTORS && value[i]; i++)
		line->selector_hash += (unsigned int)(value[i] | ' ') * (i * i * 131 + 1);
	return true;
}

static bool same_selectors(const struct seapp_line *line, const struct seapp_line *other)
{
	if (line->selector_hash != other->selector_hash)
		return false;
	for (enum seapp_key key = 0; key < SEAPP_SELECTORS; key++)
		if (!same(line->values[key], other->values[key]))
			return false;
	return true;
}

bool seapp_parse(struct source *source, struct seapp_line **lines)
{
	*lines = NULL;
	if (!source_clean(source))
		return false;

	struct lines text = {.rest = source->text};
	unsigned int count = 0;

	while (next_line(&text)) {
		/* These are assertions for Android's build, which leaves them out of a device. */
		if (same(text.words[0], "neverallow"))
			continue;
		if (text.count > SEAPP_KEYS)
			return refuse(source, text.number,
				      "the line has more words than there are keys");
		if (++count > SEAPP_LINES_MAX)
			return refuse(source, text.number, "more lines than the limit of %d",
				      SEAPP_LINES_MAX);

		struct seapp_line *line = allocate(sizeof(*line));
		struct seapp_line **end = lines;

		line->number = text.number;
		for (unsigned int i = 0; i < text.count; i++)
			if (!parse_pair(source, line, text.words[i]))
				return false;
		for (; *end; end = &(*end)->next)
			if (same_selectors(*end, line))
				return refuse(source, text.number, "line %u has the same selectors",
					      (*end)->number);
		*end = line;
	}
	return true;
}

static bool is_prefix(const char *pattern)
{
	return pattern[strlen(pattern) - 1] == '*';
}

static bool selects(enum seapp_key key, const char *value, const struct seapp_query *query)
{
	const char *actual = key == SEAPP_USER ? query->user : query->name;

	switch (key) {
	case SEAPP_USER:
	case SEAPP_NAME:
		return is_prefix(value) ? strncasecmp(value, actual, strlen(value) - 1) == 0
					: same(value, actual);
	case SEAPP_SEINFO:
		return same(value, query->seinfo);
	case SEAPP_PATH:
		return false;
	case SEAPP_MIN_TARGET_SDK:
		return query->target_sdk >= strtoul(value, NULL, 10);
	case SEAPP_IS_OWNER:
		return same(value, "true");
	default:
		return same(value, "false");
	}
}

static bool matches(const struct seapp_line *line, const struct seapp_query *query)
{
	for (enum seapp_key key = 0; key < SEAPP_SELECTORS; key++)
		if (line->values[key] && !selects(key, line->values[key], query))
			return false;
	return true;
}

/* How closely one selector of a matching line fits. */
static unsigned long closeness(enum seapp_key key, const char *value)
{
	if (!value || key == SEAPP_IS_SYSTEM_SERVER || key == SEAPP_FROM_RUN_AS)
		return 0;
	if (key == SEAPP_USER || key == SEAPP_NAME)
		return is_prefix(value) ? strlen(value) : ULONG_MAX;
	return key == SEAPP_MIN_TARGET_SDK ? strtoul(value, NULL, 10) : 1;
}

static bool precedes(const struct seapp_line *line, const struct seapp_line *other)
{
	for (enum seapp_key key = 0; key < SEAPP_SELECTORS; key++) {
		unsigned long ours = closeness(key, line->values[key]);
		unsigned long theirs = closeness(key, other->values[key]);

		if (ours != theirs)
			return ours > theirs;
	}
	return false;
}

const struct seapp_line *seapp_lookup(const struct seapp_line *lines,
				      const struct seapp_query *query, enum seapp_key output)
{
	const struct seapp_line *best = NULL;

	for (const struct seapp_line *line = lines; line; line = line->next)
		if (line->values[output] && matches(line, query) && (!best || precedes(line, best)))
			best = line;
	return best;
}

/* Files and processes both get their categories here, so the two cannot disagree. */
static const char *app_level(unsigned int app_id, const char *more)
{
	return format_text("s0:c%u,c%u%s", app_id & 0xff, 256 + (app_id >> 8 & 0xff), more);
}

const char *seapp_full_level(unsigned int app_id)
{
	return app_level(app_id, "," OWNER_CATEGORIES);
}

const char *seapp_level(const struct seapp_line *line, unsigned int app_id)
{
	const char *from = line->values[SEAPP_LEVEL_FROM];

	if (same(from, "all"))
		return seapp_full_level(app_id);
	if (same(from, "app"))
		return app_level(app_id, "");
	if (same(from, "user"))
		return "s0:" OWNER_CATEGORIES;
	return line->values[SEAPP_LEVEL] ? line->values[SEAPP_LEVEL] : "s0";
}
