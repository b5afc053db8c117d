// SPDX-License-Identifier: BSD-3-Clause
#include "grants.h"

#include <ctype.h>
#include <stdio.h>
#include <stdlib.h>

#include "../module/memory.h"
#include "keelctl.h"

#define CAPS_FILE "/proc/keel/caps"
#define TABLE_FILE "/etc/keel/" TABLE_NAME

enum field {
	ID,
	PARENT,
	SERVICE_PID,
	LABEL,
	OBJECT,
	HOLDER_PID,
	HOLDER_CONTEXT,
	HANDLE,
	STATE,
	RIGHTS,
	FLAGS,
	LEFT_MS,
	URI,
	FIELDS,
};

static uint64_t number(const char *text)
{
	return strtoull(text, NULL, 0);
}

static struct grant parse(const char *line, const struct system_service *service)
{
	char *fields[FIELDS];

	if (!split_fields(copy_text(line, strlen(line)), fields, FIELDS))
		fail("use the keelctl that came with this kernel", CAPS_FILE " has a short line");
	while (service && strcmp(service->context, fields[LABEL]) != 0)
		service = service->next;
	return (struct grant){
		.id = number(fields[ID]),
		.parent = number(fields[PARENT]),
		.object = number(fields[OBJECT]),
		.left_ms = number(fields[LEFT_MS]),
		.service_pid = (uint32_t)number(fields[SERVICE_PID]),
		.holder_pid = (uint32_t)number(fields[HOLDER_PID]),
		.handle = (uint32_t)number(fields[HANDLE]),
		.rights = (uint32_t)number(fields[RIGHTS]),
		.flags = (uint32_t)number(fields[FLAGS]),
		.label = fields[LABEL],
		.holder_context = fields[HOLDER_CONTEXT],
		.uri = fields[URI],
		.released = strcmp(fields[STATE], "held") != 0,
		.service = service,
	};
}

static int compare(const void *first, const void *second)
{
	const struct grant *a = first, *b = second;
	const uint64_t keys[][2] = {{a->service_pid, b->service_pid},
				    {a->object, b->object},
				    {a->parent, b->parent},
				    {a->id, b->id}};

	for (size_t i = 0; i < sizeof(keys) / sizeof(*keys); i++)
		if (keys[i][0] != keys[i][1])
			return keys[i][0] < keys[i][1] ? -1 : 1;
	return 0;
}

struct grants grants_read(void)
{
	FILE *file = fopen(CAPS_FILE, "re");
	struct system_service *table = NULL;
	struct grants grants = {0};
	size_t capacity = 0, size = 0;
	char *line = NULL;

	if (!file)
		fail("run it as root", "cannot read " CAPS_FILE ": %s", strerror(errno));
	if (!table_read(TABLE_FILE, &table))
		fprintf(stderr, "keelctl: warning: %s\n", problem_text());
	while (getline(&line, &size, file) > 0) {
		if (grants.count == capacity) {
			capacity = 2 * capacity + 64;
			grants.at = reallocarray(grants.at, capacity, sizeof(*grants.at));
			if (!grants.at)
				fail("free some memory", "there is no room for the list");
		}
		grants.at[grants.count++] = parse(line, table);
	}
	free(line);
	fclose(file);
	if (grants.count)
		qsort(grants.at, grants.count, sizeof(*grants.at), compare);
	return grants;
}

bool same_object(const struct grant *one, const struct grant *other)
{
	return one->service_pid == other->service_pid && one->object == other->object;
}

size_t first_child(const struct grants *grants, const struct grant *like, uint64_t parent)
{
	struct grant key = {
		.service_pid = like->service_pid, .object = like->object, .parent = parent};
	size_t low = 0, high = grants->count;

	while (low < high) {
		size_t middle = low + (high - low) / 2;

		if (compare(&grants->at[middle], &key) < 0)
			low = middle + 1;
		else
			high = middle;
	}
	return low;
}

const char *process_name(uint32_t pid)
{
	FILE *file = fopen(format_text("/proc/%u/comm", pid), "re");
	char name[32];
	size_t size = file ? fread(name, 1, sizeof(name), file) : 0;

	if (file)
		fclose(file);
	for (size_t i = 0; i < size; i++)
		if (!isprint((unsigned char)name[i]))
			name[i] = '?';
	return size ? copy_text(name, size - 1) : "?";
}

const char *right_name(const struct grant *grant, unsigned int bit)
{
	const char *name = grant->service ? grant->service->rights[bit].name : NULL;

	return name ? name : format_text("r%u", bit);
}
