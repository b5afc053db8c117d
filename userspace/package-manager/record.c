// SPDX-License-Identifier: BSD-3-Clause
#include "record.h"

#include <string.h>

#include "../module/memory.h"

#define NOTHING "-"
#define HEAD_WORDS 11
#define COMPONENT_WORDS 13
#define PERMISSION_WORDS 5

const char *const protection_names[PROTECTIONS] = {"undefined", "normal", "dangerous", "signature"};

static const char *or_nothing(const char *word)
{
	return word && *word ? word : NOTHING;
}

static const char *or_null(const char *word)
{
	return strcmp(word, NOTHING) == 0 ? NULL : word;
}

/* Both states take the same room, so a grant cannot take a record past its limit of size. */
static void write_permissions(const char *keyword, const struct permission *list, FILE *file)
{
	for (const struct permission *it = list; it; it = it->next)
		fprintf(file, "%s %s %s %s %s\n", keyword, it->name,
			protection_names[it->protection], it->is_system ? "system" : "app",
			it->granted ? "granted" : "lacking");
}

/* No field needs quoting, here or in JSON: each was checked to be a name. */
void record_write(const struct record *record, FILE *file)
{
	fprintf(file, "keel-app " RECORD_VERSION " %s %u %u %s %s %s %s %s %s\n", record->package,
		record->version, record->uid, record->signer,
		record->development_key ? "development" : "release", record->seinfo,
		or_nothing(record->module_seinfo), record->data_type, record->data_level);
	for (const struct component *it = record->components; it; it = it->next)
		fprintf(file, "component %s %s %s %s %s %s %u %s %s %s %s %s\n", it->name, it->kind,
			it->process, it->program, it->context, it->isolated ? "isolated" : "app",
			it->process_number, or_nothing(it->uses),
			it->exported ? "exported" : NOTHING, or_nothing(it->guards[GUARD_CALL]),
			or_nothing(it->guards[GUARD_READ]), or_nothing(it->guards[GUARD_WRITE]));
	write_permissions("permission", record->permissions, file);
	write_permissions("definition", record->definitions, file);
}

static const char *json_bool(bool value)
{
	return value ? "true" : "false";
}

void record_write_json(const struct record *record, FILE *file)
{
	const char *separator = "";

	fprintf(file,
		"{\"package\": \"%s\", \"version_code\": %u, \"uid\": %u, \"signer\": \"%s\", "
		"\"development_key\": %s, \"seinfo\": \"%s\", \"module_seinfo\": %s, "
		"\"data_context\": \"u:object_r:%s:%s\", \"permissions\": [",
		record->package, record->version, record->uid, record->signer,
		json_bool(record->development_key), record->seinfo,
		record->module_seinfo ? format_text("\"%s\"", record->module_seinfo) : "null",
		record->data_type, record->data_level);
	for (const struct permission *it = record->permissions; it; it = it->next)
		fprintf(file, "\"%s\"%s", it->name, it->next ? ", " : "");
	fputs("], \"granted\": [", file);
	for (const struct permission *it = record->permissions; it; it = it->next) {
		if (it->granted) {
			fprintf(file, "%s\"%s\"", separator, it->name);
			separator = ", ";
		}
	}
	fputs("], \"components\": [", file);
	for (const struct component *it = record->components; it; it = it->next)
		fprintf(file,
			"{\"name\": \"%s\", \"kind\": \"%s\", \"process\": \"%s\", \"program\": "
			"\"%s\", "
			"\"context\": \"%s\", \"isolated\": %s}%s",
			it->name, it->kind, it->process, it->program, it->context,
			json_bool(it->isolated), it->next ? ", " : "");
	fputs("]}", file);
}

static bool read_head(struct record *record, struct lines *lines)
{
	char **words = lines->words;

	if (!next_line(lines) || lines->count != HEAD_WORDS || strcmp(words[0], "keel-app") != 0 ||
	    strcmp(words[1], RECORD_VERSION) != 0)
		return false;
	record->package = words[2];
	record->signer = words[5];
	record->development_key = strcmp(words[6], "development") == 0;
	record->seinfo = words[7];
	record->module_seinfo = or_null(words[8]);
	record->data_type = words[9];
	record->data_level = words[10];
	return parse_number(words[3], &record->version) && parse_number(words[4], &record->uid) &&
	       record->uid - APP_UID_FIRST < APP_UID_COUNT;
}

static void keep_only_component(struct lines *lines, const char *name)
{
	const char *wanted = format_text("component %s ", name);

	char *line;

	do
		line = strsep(&lines->rest, "\n");
	while (line && strncmp(line, wanted, strlen(wanted)) != 0);
	lines->rest = line;
}

static bool read_permission(struct permission ***end, const struct lines *lines)
{
	struct permission *permission = allocate(sizeof(*permission));
	char *const *words = lines->words;

	if (lines->count != PERMISSION_WORDS)
		return false;
	permission->name = words[1];
	while (strcmp(protection_names[permission->protection], words[2]) != 0)
		if (++permission->protection == PROTECTIONS)
			return false;
	permission->is_system = strcmp(words[3], "system") == 0;
	permission->granted = strcmp(words[4], "granted") == 0;
	**end = permission;
	*end = &permission->next;
	return true;
}

static bool read_component(struct component ***end, const struct lines *lines)
{
	struct component *component = allocate(sizeof(*component));
	char *const *words = lines->words;

	if (lines->count != COMPONENT_WORDS)
		return false;
	*component = (struct component){
		.name = words[1],
		.kind = words[2],
		.process = words[3],
		.program = words[4],
		.context = words[5],
		.isolated = strcmp(words[6], "app") != 0,
		.uses = words[8],
		.exported = strcmp(words[9], "exported") == 0,
		.guards = {or_null(words[10]), or_null(words[11]), or_null(words[12])},
	};
	**end = component;
	*end = &component->next;
	return parse_number(words[7], &component->process_number);
}

static bool read_body(struct record *record, struct lines *lines)
{
	struct component **components = &record->components;
	struct permission **permissions = &record->permissions,
			  **definitions = &record->definitions;
	bool sound = true;

	while (sound && next_line(lines)) {
		if (strcmp(lines->words[0], "permission") == 0)
			sound = read_permission(&permissions, lines);
		else if (strcmp(lines->words[0], "definition") == 0)
			sound = read_permission(&definitions, lines);
		else
			sound = strcmp(lines->words[0], "component") == 0 &&
				read_component(&components, lines);
	}
	return sound;
}

bool record_read(struct record *record, const char *package, const char *only)
{
	struct source source;

	*record = (struct record){0};
	if (!is_package_name(package))
		return decline("'%.200s' is not a package name such as org.example.app", package);
	if (!source_read(&source, format_text(APPS_FOLDER "/%s", package), RECORD_NAME))
		return false;
	if (!source.text)
		return true;

	struct lines lines = {.rest = source.text};
	bool sound = read_head(record, &lines);

	if (sound && only)
		keep_only_component(&lines, only);
	return (sound && read_body(record, &lines)) ||
	       refuse(&source, 0, "this is not an app's record of version " RECORD_VERSION);
}

bool record_find(struct record *record, const char *package, const char *only)
{
	return record_read(record, package, only) &&
	       (record->package || decline("%s is not installed; see `pm list`", package));
}

struct permission *find_permission(struct permission *list, const char *name)
{
	while (list && strcmp(list->name, name) != 0)
		list = list->next;
	return list;
}

bool is_granted_at_run_time(const struct permission *permission)
{
	return permission->protection == PROTECTION_DANGEROUS ||
	       permission->protection == PROTECTION_UNDEFINED;
}

const struct permission *asked_for(const struct record *app, const struct component *component,
				   const char *name)
{
	const char *mark = component->uses;

	for (const struct permission *it = app->permissions; it && *mark; it = it->next, mark++)
		if (*mark == '1' && strcmp(it->name, name) == 0)
			return it;
	return NULL;
}

const char *full_component_name(const char *package, const char *name)
{
	if (*name != '.' && strchr(name, '.'))
		return name;
	return format_text("%s.%s", package, name + (*name == '.'));
}

bool is_plain_path(const char *path)
{
	if (strlen(path) > PATH_LENGTH_MAX)
		return false;
	for (unsigned int depth = 0; depth < PATH_DEPTH_MAX; depth++) {
		size_t length = strcspn(path, "/");

		if (length <= 2 && strspn(path, ".") == length)
			return false;
		if (!path[length])
			return true;
		path += length + 1;
	}
	return false;
}
