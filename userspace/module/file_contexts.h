/* SPDX-License-Identifier: BSD-3-Clause */
/* A module's file_contexts: the types of the files in an app's folder. */
#ifndef KEEL_FILE_CONTEXTS_H
#define KEEL_FILE_CONTEXTS_H

#include <sys/types.h>

#include "source.h"

#define FILE_CONTEXTS_LINES_MAX 1024

struct file_line {
	const char *pattern;
	size_t stem; /* the length of the pattern's plain beginning */
	void *regex; /* NULL if all of it is plain */
	mode_t kind; /* 0 for any */
	const char *type;
	unsigned int number;
	struct file_line *next;
};

bool file_contexts_parse(struct source *source, struct file_line **lines);
/*
 * The type for a path relative to the app's folder, or NULL. A line covers what it matches and
 * all below that. The longest stem wins, then the deeper match, then plain text, then the later
 * line.
 */
const char *file_contexts_lookup(const struct file_line *lines, const char *path, mode_t kind);

#endif
