// SPDX-License-Identifier: BSD-3-Clause
/*
 * Labels at boot without a walk of the whole tree. The policy already gives every file the label
 * of the pattern that matches all, and each other pattern names one file or one subtree.
 */
#define _GNU_SOURCE
#include "label.h"

#include <err.h>
#include <errno.h>
#include <ftw.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/xattr.h>

#define BYTE_ORDER_MARK "\xef\xbb\xbf"
#define BLANKS " \t\r\n"
#define EVERYTHING "/.*"
#define SUBTREE "(/.*)?"
#define ONLY_DEVICES "-c"
#define NO_LABEL "<<none>>"

enum {
	OPEN_DIRECTORIES = 16
};

struct rule {
	char *path;
	char *context;
	bool subtree;
	bool only_devices;
};

static struct rule *rules;
static size_t rule_count;
static size_t current; /* nftw() passes no argument to its callback */

static bool is_character_device(const char *path)
{
	struct stat status;

	return !lstat(path, &status) && S_ISCHR(status.st_mode);
}

static bool matches(const struct rule *rule, const char *path)
{
	size_t length = strlen(rule->path);

	return !strncmp(rule->path, path, length) &&
	       (path[length] == '\0' || (rule->subtree && path[length] == '/')) &&
	       (!rule->only_devices || is_character_device(path));
}

static int label(const char *path, const struct stat *status, int kind, struct FTW *place)
{
	const char *context = rules[current].context;

	(void)status, (void)kind, (void)place;
	if (!matches(&rules[current], path))
		return FTW_CONTINUE;
	for (size_t later = current + 1; later < rule_count; later++)
		if (matches(&rules[later], path))
			return FTW_CONTINUE;
	if (lsetxattr(path, "security.selinux", context, strlen(context) + 1, 0) && errno != ENOENT)
		err(EXIT_FAILURE, "cannot label %s as %s", path, context);
	return FTW_CONTINUE;
}

/* Turns a pattern into the path that it names, in place. */
static bool parse_pattern(struct rule *rule)
{
	char *to = rule->path;

	for (const char *from = rule->path; *from; from++) {
		rule->subtree = !strcmp(from, SUBTREE);
		if (rule->subtree)
			break;
		if (from[0] == '\\' && from[1] && strchr(".+-", from[1]))
			from++;
		else if (strchr("\\.^$*+?()[]{}|", *from))
			return false;
		*to++ = *from;
	}
	*to = '\0';
	return rule->path[0] == '/';
}

static bool parse_line(char *line)
{
	char *rest = NULL;
	char *pattern = strtok_r(line, BLANKS, &rest);

	if (!pattern || pattern[0] == '#')
		return true;

	char *context = strtok_r(NULL, BLANKS, &rest);
	bool only_devices = context && !strcmp(context, ONLY_DEVICES);

	if (only_devices)
		context = strtok_r(NULL, BLANKS, &rest);

	char *extra = strtok_r(NULL, BLANKS, &rest);

	if (!context || (extra && extra[0] != '#'))
		return false;
	if (rule_count == 0 && !strcmp(pattern, EVERYTHING))
		return true;
	rules = reallocarray(rules, rule_count + 1, sizeof(*rules));
	if (!rules)
		err(EXIT_FAILURE, "file contexts");

	struct rule *rule = &rules[rule_count++];

	*rule = (struct rule){
		.path = strdup(pattern), .context = strdup(context), .only_devices = only_devices};
	if (!rule->path || !rule->context)
		err(EXIT_FAILURE, "file contexts");
	return parse_pattern(rule);
}

static void read_rules(const char *path)
{
	FILE *file = fopen(path, "re");
	char *line = NULL;
	size_t capacity = 0;

	if (!file)
		err(EXIT_FAILURE, "%s", path);
	for (unsigned int number = 1; getline(&line, &capacity, file) >= 0; number++) {
		size_t mark = strlen(BYTE_ORDER_MARK);

		if (!parse_line(line + (strncmp(line, BYTE_ORDER_MARK, mark) ? 0 : mark)))
			errx(EXIT_FAILURE, "%s:%u: write PATH or PATH%s, then a context", path,
			     number, SUBTREE);
	}
	free(line);
	(void)fclose(file);
}

void label_files(const char *file_contexts)
{
	read_rules(file_contexts);
	for (current = 0; current < rule_count; current++) {
		const struct rule *rule = &rules[current];

		if (!strcmp(rule->context, NO_LABEL))
			continue;
		if (!rule->subtree)
			label(rule->path, NULL, 0, NULL);
		else if (nftw(rule->path, label, OPEN_DIRECTORIES, FTW_PHYS | FTW_MOUNT) &&
			 errno != ENOENT)
			err(EXIT_FAILURE, "cannot label %s", rule->path);
	}
}
