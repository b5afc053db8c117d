/* SPDX-License-Identifier: BSD-3-Clause */
/* A text file that someone wrote, and what is wrong with it. */
#ifndef KEEL_SOURCE_H
#define KEEL_SOURCE_H

#include <errno.h>
#include <stdbool.h>
#include <stddef.h>
#include <string.h>

#define SOURCE_SIZE_MAX ((size_t)512 * 1024)
#define PACKAGE_NAME_MAX 127
#define LINE_WORDS_MAX 16

struct source {
	const char *name;
	char *text; /* writable, with a NUL after it; NULL if the file is absent */
	size_t size;
};

struct problem {
	const char *file;  /* or NULL */
	unsigned int line; /* 0 for the file as a whole */
	char reason[400];  /* printable ASCII */
};

/* The latest refusal. Whatever returns false or NULL here has filled it in. */
extern struct problem problem;

__attribute__((format(printf, 3, 4))) void note_problem(const struct source *source,
							unsigned int line, const char *format, ...);
#define refuse(...) (note_problem(__VA_ARGS__), false)
/* For what concerns no file. */
#define decline(...) refuse(NULL, 0, __VA_ARGS__)
/* After a system call has failed: "cannot VERB OBJECT: why". */
#define cannot(verb, object) decline("cannot %s %s: %s", verb, object, strerror(errno))

/* "FILE:LINE: REASON", less what the problem lacks. */
const char *problem_text(void);

/* An absent file is not a problem here. */
bool source_read(struct source *source, const char *folder, const char *name);
bool source_read_up_to(struct source *source, const char *path, size_t limit);
bool source_copy(struct source *source, const char *name, const void *bytes, size_t size);

/* Drops a byte order mark and makes every line end in LF. */
bool source_clean(struct source *source);

/* A clean source, line by line, split in place at white space and without # comments. */
struct lines {
	char *rest;
	unsigned int number;
	unsigned int count; /* may exceed LINE_WORDS_MAX; the excess is not kept */
	char *words[LINE_WORDS_MAX];
};

bool next_line(struct lines *lines);

bool is_package_name(const char *name);
/* Not empty, and only letters, digits, '_' and `others`. */
bool is_word(const char *text, const char *others);
bool parse_number(const char *text, unsigned int *number);

#endif
