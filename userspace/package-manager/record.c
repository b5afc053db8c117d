// SPDX-License-Identifier: BSD-3-Clause
#include "record.h"

#include <string.h>

#include "../module/memory.h"

#define NO_MODULE "-"
#define HEAD_WORDS 11
#define COMPONENT_WORDS 7

/* No field needs quoting, here or in JSON: each was checked to be a name. */
void record_write(const struct record *record, FILE *file)
{
	fprintf(file, "keel-app " RECORD_VERSION " %s %u %u %s %s %s %s %s %s\n", record->package,
		record->version, record->uid, record->signer,
		record->development_key ? "development" : "release", record->seinfo,
		record->module_seinfo ? record->module_seinfo : NO_MODULE, record->data_type,
		record->data_level);
	for (const struct component *it = record->components; it; it = it->next)
		fprintf(file, "component %s %s %s %s %s %s\n", it->name, it->kind, it->process,
			it->program, it->context, it->isolated ? "isolated" : "app");
	for (const struct permission *it = record->permissions; it; it = it->next)
		fprintf(file, "permission %s\n", it->name);
}

static const char *json_bool(bool value)
{
	return value ? "true" : "false";
}

void record_write_json(const struct record *record, FILE *file)
{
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
	record->module_seinfo = strcmp(words[8], NO_MODULE) == 0 ? NULL : words[8];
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

static bool read_body(struct record *record, struct lines *lines)
{
	struct component **component = &record->components;
	struct permission **permission = &record->permissions;
	char **words = lines->words;

	while (next_line(lines)) {
		if (lines->count == 2 && strcmp(words[0], "permission") == 0) {
			*permission = allocate(sizeof(**permission));
			(*permission)->name = words[1];
			permission = &(*permission)->next;
		} else if (lines->count == COMPONENT_WORDS && strcmp(words[0], "component") == 0) {
			*component = allocate(sizeof(**component));
			**component = (struct component){.name = words[1],
							 .kind = words[2],
							 .process = words[3],
							 .program = words[4],
							 .context = words[5],
							 .isolated = strcmp(words[6], "app") != 0};
			component = &(*component)->next;
		} else {
			return false;
		}
	}
	return true;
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
