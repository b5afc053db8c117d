// SPDX-License-Identifier: BSD-3-Clause
#include "source.h"

#include <ctype.h>
#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdarg.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "memory.h"

struct problem problem;

void note_problem(const struct source *source, unsigned int line, const char *format, ...)
{
	va_list arguments;

	problem.file = source ? source->name : NULL;
	problem.line = line;
	va_start(arguments, format);
	vsnprintf(problem.reason, sizeof(problem.reason), format, arguments);
	va_end(arguments);
	for (char *at = problem.reason; *at; at++)
		if (!isprint((unsigned char)*at))
			*at = '?';
}

const char *problem_text(void)
{
	if (!problem.file)
		return problem.reason;
	if (!problem.line)
		return format_text("%s: %s", problem.file, problem.reason);
	return format_text("%s:%u: %s", problem.file, problem.line, problem.reason);
}

static bool fits(const struct source *source, size_t limit)
{
	return source->size <= limit ||
	       refuse(source, 0, "the file is larger than the limit of %zu KiB", limit / 1024);
}

static bool read_open_file(struct source *source, int file, size_t limit)
{
	struct stat status;

	if (fstat(file, &status) != 0 || !S_ISREG(status.st_mode))
		return refuse(source, 0, "this is not a regular file");
	source->size = (uint64_t)status.st_size > limit ? SIZE_MAX : (size_t)status.st_size;
	if (!fits(source, limit))
		return false;
	source->text = allocate_raw(source->size + 1);
	source->text[source->size] = '\0';
	return read(file, source->text, source->size) == status.st_size ||
	       refuse(source, 0, "cannot read the whole file");
}

bool source_read_up_to(struct source *source, const char *path, size_t limit)
{
	int file = open(path, O_RDONLY | O_NONBLOCK | O_CLOEXEC);

	*source = (struct source){.name = path};
	if (file < 0)
		return errno == ENOENT || refuse(source, 0, "cannot open it: %s", strerror(errno));

	bool done = read_open_file(source, file, limit);

	close(file);
	return done;
}

bool source_read(struct source *source, const char *folder, const char *name)
{
	return source_read_up_to(source, format_text("%s/%s", folder, name), SOURCE_SIZE_MAX);
}

bool source_copy(struct source *source, const char *name, const void *bytes, size_t size)
{
	*source = (struct source){.name = name, .size = size};
	if (!fits(source, SOURCE_SIZE_MAX))
		return false;
	if (bytes)
		source->text = copy_text(bytes, size);
	return true;
}

static void unify_line_ends(struct source *source)
{
	char *to = source->text;

	for (const char *from = source->text; *from; from++) {
		if (*from != '\r')
			*to++ = *from;
		else if (from[1] != '\n')
			*to++ = '\n';
	}
	*to = '\0';
	source->size = (size_t)(to - source->text);
}

bool source_clean(struct source *source)
{
	static const char mark[] = "\xef\xbb\xbf";

	if (strlen(source->text) != source->size)
		return refuse(source, 1,
			      "the file holds NUL bytes, as UTF-16 does; save it as UTF-8");
	if (strncmp(source->text, mark, strlen(mark)) == 0) {
		source->text += strlen(mark);
		source->size -= strlen(mark);
	}
	if (strchr(source->text, '\r'))
		unify_line_ends(source);
	return true;
}

static void split_words(struct lines *lines, char *at)
{
	lines->count = 0;
	for (at += strspn(at, " \t"); *at && *at != '#'; at += strspn(at, " \t")) {
		if (lines->count < LINE_WORDS_MAX)
			lines->words[lines->count] = at;
		lines->count++;
		at += strcspn(at, " \t");
		if (*at)
			*at++ = '\0';
	}
}

bool next_line(struct lines *lines)
{
	while (lines->rest) {
		char *line = strsep(&lines->rest, "\n");

		lines->number++;
		split_words(lines, line);
		if (lines->count)
			return true;
	}
	return false;
}

bool is_word(const char *text, const char *others)
{
	for (const char *at = text; *at; at++)
		if (!isalnum((unsigned char)*at) && *at != '_' && !strchr(others, *at))
			return false;
	return *text != '\0';
}

bool is_package_name(const char *name)
{
	if (strlen(name) > PACKAGE_NAME_MAX || !is_word(name, ".") || !strchr(name, '.'))
		return false;
	for (const char *dot = strchr(name, '.'); dot; dot = strchr(dot + 1, '.'))
		if (!isalpha((unsigned char)dot[1]))
			return false;
	return isalpha((unsigned char)*name);
}

bool parse_number(const char *text, unsigned int *number)
{
	char *end;
	unsigned long long value = strtoull(text, &end, 10);

	*number = (unsigned int)value;
	return isdigit((unsigned char)*text) && !*end && value <= INT_MAX;
}
