/* SPDX-License-Identifier: BSD-3-Clause */
/* seapp_contexts: the domain of an app's process and the type of its folder. */
#ifndef KEEL_SEAPP_CONTEXTS_H
#define KEEL_SEAPP_CONTEXTS_H

#include "source.h"

#define SEAPP_LINES_MAX 1024

/* The selectors, in order of precedence, and then the outputs. */
enum seapp_key {
	SEAPP_IS_SYSTEM_SERVER,
	SEAPP_IS_EPHEMERAL,
	SEAPP_IS_V2,
	SEAPP_IS_OWNER,
	SEAPP_USER,
	SEAPP_SEINFO,
	SEAPP_NAME,
	SEAPP_PATH,
	SEAPP_IS_PRIVILEGED,
	SEAPP_MIN_TARGET_SDK,
	SEAPP_FROM_RUN_AS,
	SEAPP_DOMAIN,
	SEAPP_TYPE,
	SEAPP_LEVEL_FROM,
	SEAPP_LEVEL,
	SEAPP_KEYS,
	SEAPP_SELECTORS = SEAPP_DOMAIN,
};

extern const char *const seapp_key_names[SEAPP_KEYS];

struct seapp_line {
	const char *values[SEAPP_KEYS]; /* NULL where the line is silent */
	unsigned int number;
	unsigned int selector_hash;
	struct seapp_line *next;
};

struct seapp_query {
	const char *user; /* _app or _isolated */
	const char *seinfo;
	const char *name;
	unsigned int target_sdk;
};

bool seapp_parse(struct source *source, struct seapp_line **lines);
/* The matching line of highest precedence among those that give `output`. */
const struct seapp_line *seapp_lookup(const struct seapp_line *lines,
				      const struct seapp_query *query, enum seapp_key output);
/* An app's level under one line, and under levelFrom=all. */
const char *seapp_level(const struct seapp_line *line, unsigned int app_id);
const char *seapp_full_level(unsigned int app_id);

#endif
