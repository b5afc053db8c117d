// SPDX-License-Identifier: BSD-3-Clause
#include "file_contexts.h"

#include <string.h>
#include <sys/stat.h>

#define PCRE2_CODE_UNIT_WIDTH 8
#include <pcre2.h>

#include "memory.h"

#define PATTERN_LENGTH_MAX 255
#define MATCH_STEPS_MAX 20000
#define CONTEXT_HEAD "u:object_r:"
#define CONTEXT_TAIL ":s0"

static void *allocate_for_pcre(size_t size, void *data)
{
	(void)data;
	return allocate_raw(size);
}

static void keep(void *memory, void *data)
{
	(void)memory, (void)data;
}

static bool parse_pattern(const struct source *source, struct file_line *line, char *pattern)
{
	size_t length = strlen(pattern);

	if (length > PATTERN_LENGTH_MAX)
		return refuse(source, line->number, "the path is longer than the limit of %d bytes",
			      PATTERN_LENGTH_MAX);
	if (*pattern == '/' || strncmp(pattern, "./", 2) == 0 || strncmp(pattern, "../", 3) == 0 ||
	    strstr(pattern, "/../") || strstr(pattern, "//"))
		return refuse(source, line->number,
			      "'%s' must be relative to the app's folder, as files/notes is",
			      pattern);
	if (pattern[length - 1] == '/')
		pattern[--length] = '\0';
	line->pattern = pattern;
	line->stem = strcspn(pattern, ".^$?*+|[({\\");
	if (line->stem == length)
		return true;

	pcre2_general_context *memory = pcre2_general_context_create(allocate_for_pcre, keep, NULL);
	PCRE2_UCHAR message[120];
	PCRE2_SIZE offset;
	int error;

	line->regex =
		pcre2_compile((PCRE2_SPTR)pattern, length,
			      PCRE2_ANCHORED | PCRE2_ENDANCHORED | PCRE2_DOTALL | PCRE2_NEVER_UTF,
			      &error, &offset, pcre2_compile_context_create(memory));
	if (line->regex)
		return true;
	pcre2_get_error_message(error, message, sizeof(message));
	return refuse(source, line->number, "'%s' is not a regular expression: %s", pattern,
		      message);
}

static bool parse_kind(const struct source *source, struct file_line *line, const char *kind)
{
	if (strcmp(kind, "--") == 0)
		line->kind = S_IFREG;
	else if (strcmp(kind, "-d") == 0)
		line->kind = S_IFDIR;
	return line->kind ||
	       refuse(source, line->number, "the kind of file must be -- or -d, not '%.60s'", kind);
}

static bool parse_context(const struct source *source, struct file_line *line, char *context)
{
	char *tail = strrchr(context, ':');

	if (strncmp(context, CONTEXT_HEAD, strlen(CONTEXT_HEAD)) != 0 ||
	    tail <= context + strlen(CONTEXT_HEAD) || strcmp(tail, CONTEXT_TAIL) != 0)
		return refuse(source, line->number,
			      "'%.200s' must have the form u:object_r:TYPE:s0; the installer adds "
			      "the categories",
			      context);
	*tail = '\0';
	line->type = context + strlen(CONTEXT_HEAD);
	return true;
}

/* The lines by pattern and kind, to find one that is repeated. */
struct seen {
	const struct file_line *slots[2 * FILE_CONTEXTS_LINES_MAX];
};

static bool is_new(const struct source *source, struct seen *seen, const struct file_line *line)
{
	unsigned int slot = 0;

	for (const char *at = line->pattern; *at; at++)
		slot = slot * 31 + (unsigned char)*at;
	for (;; slot++) {
		const struct file_line **other = &seen->slots[slot % (2 * FILE_CONTEXTS_LINES_MAX)];

		if (!*other) {
			*other = line;
			return true;
		}
		if ((*other)->kind == line->kind && strcmp((*other)->pattern, line->pattern) == 0)
			return refuse(source, line->number, "line %u has the same path",
				      (*other)->number);
	}
}

bool file_contexts_parse(struct source *source, struct file_line **lines)
{
	*lines = NULL;
	if (!source_clean(source))
		return false;

	struct lines text = {.rest = source->text};
	struct seen seen = {0};

	for (unsigned int count = 1; next_line(&text); count++) {
		struct file_line *line = allocate(sizeof(*line));

		line->number = text.number;
		if (count > FILE_CONTEXTS_LINES_MAX)
			return refuse(source, text.number, "more lines than the limit of %d",
				      FILE_CONTEXTS_LINES_MAX);
		if (text.count != 2 && text.count != 3)
			return refuse(source, text.number, "expected PATH [--|-d] CONTEXT");
		if (!parse_pattern(source, line, text.words[0]) ||
		    (text.count == 3 && !parse_kind(source, line, text.words[1])) ||
		    !parse_context(source, line, text.words[text.count - 1]) ||
		    !is_new(source, &seen, line))
			return false;
		*lines = line;
		lines = &line->next;
	}
	return true;
}

struct matcher {
	pcre2_match_data *data;
	pcre2_match_context *limits;
};

static bool matches(const struct file_line *line, const char *path, size_t length,
		    const struct matcher *matcher)
{
	if (!line->regex)
		return length == line->stem && memcmp(path, line->pattern, length) == 0;
	return pcre2_match(line->regex, (PCRE2_SPTR)path, length, 0, 0, matcher->data,
			   matcher->limits) >= 0;
}

const char *file_contexts_lookup(const struct file_line *lines, const char *path, mode_t kind)
{
	struct matcher matcher = {pcre2_match_data_create(1, NULL),
				  pcre2_match_context_create(NULL)};
	const struct file_line *best = NULL;
	size_t best_length = 0;

	if (matcher.limits)
		pcre2_set_match_limit(matcher.limits, MATCH_STEPS_MAX);
	for (size_t length = 0; path[length];) {
		length += 1 + strcspn(path + length + 1, "/");

		mode_t kind_here = path[length] ? S_IFDIR : kind;

		for (const struct file_line *line = lines; line; line = line->next) {
			bool outranked =
				best && (line->stem < best->stem ||
					 (line->stem == best->stem && length == best_length &&
					  line->regex && !best->regex));

			if (outranked || (line->kind && line->kind != kind_here) ||
			    !matches(line, path, length, &matcher))
				continue;
			best = line;
			best_length = length;
		}
	}
	pcre2_match_data_free(matcher.data);
	pcre2_match_context_free(matcher.limits);
	return best ? best->type : NULL;
}
