// SPDX-License-Identifier: BSD-3-Clause
#include "table.h"

#include "../module/memory.h"

#define TABLE_VERSION "1"
#define TABLE_SERVICES_MAX 1024
#define WORDS_BEFORE_PERMISSIONS 3

struct reader {
	struct source *source;
	struct lines lines;
	struct system_service **table, *last;
	unsigned int count;
};

static bool read_service(struct reader *reader)
{
	const struct lines *lines = &reader->lines;
	struct system_service *service = allocate(sizeof(*service));

	if (lines->count != 3 || !is_word(lines->words[1], "-"))
		return refuse(reader->source, lines->number, "expected: service NAME CONTEXT");
	if (table_find(*reader->table, lines->words[1]))
		return refuse(reader->source, lines->number, "%.100s is listed twice; keep one",
			      lines->words[1]);
	if (++reader->count > TABLE_SERVICES_MAX)
		return refuse(reader->source, lines->number, "more services than the limit of %d",
			      TABLE_SERVICES_MAX);
	service->name = lines->words[1];
	service->context = lines->words[2];
	*(reader->last ? &reader->last->next : reader->table) = service;
	reader->last = service;
	return true;
}

static bool read_right(const struct reader *reader)
{
	const struct lines *lines = &reader->lines;
	unsigned int bit = 0;

	if (!reader->last || strcmp(lines->words[0], "right") != 0 ||
	    lines->count <= WORDS_BEFORE_PERMISSIONS || lines->count > LINE_WORDS_MAX ||
	    !parse_number(lines->words[1], &bit) || bit >= RIGHTS_MAX ||
	    !is_word(lines->words[2], "-"))
		return refuse(reader->source, lines->number,
			      "expected, below a service: right BIT NAME PERMISSION..., with a bit "
			      "under %d and up to %d permissions",
			      RIGHTS_MAX, LINE_WORDS_MAX - WORDS_BEFORE_PERMISSIONS);

	struct right *right = &reader->last->rights[bit];

	if (right->name)
		return refuse(reader->source, lines->number,
			      "bit %u is %.100s already; use another", bit, right->name);
	right->name = lines->words[2];
	for (unsigned int i = WORDS_BEFORE_PERMISSIONS; i < lines->count; i++)
		right->permissions[i - WORDS_BEFORE_PERMISSIONS] = lines->words[i];
	return true;
}

bool table_read(const char *path, struct system_service **table)
{
	struct reader reader = {.source = allocate(sizeof(*reader.source)), .table = table};
	struct lines *lines = &reader.lines;

	*table = NULL;
	if (!source_read_up_to(reader.source, path, SOURCE_SIZE_MAX))
		return false;
	if (!reader.source->text)
		return refuse(reader.source, 0, "the table of services is missing");
	if (!source_clean(reader.source))
		return false;
	lines->rest = reader.source->text;
	if (!next_line(lines) || lines->count != 2 || strcmp(lines->words[0], "version") != 0 ||
	    strcmp(lines->words[1], TABLE_VERSION) != 0)
		return refuse(reader.source, lines->number, "expected: version " TABLE_VERSION);
	while (next_line(lines))
		if (!(strcmp(lines->words[0], "service") == 0 ? read_service(&reader)
							      : read_right(&reader)))
			return false;
	return true;
}

const struct system_service *table_find(const struct system_service *table, const char *name)
{
	while (table && strcmp(table->name, name) != 0)
		table = table->next;
	return table;
}
