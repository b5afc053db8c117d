/* SPDX-License-Identifier: BSD-3-Clause */
/* What was decided about an app when it was installed. It is stored as lines of words. */
#ifndef KEEL_RECORD_H
#define KEEL_RECORD_H

#include <stdio.h>

#include "manifest.h"

#define APPS_FOLDER "/data/app"
#define DATA_FOLDER "/data/data"
#define RECORD_NAME ".record"
#define RECORD_VERSION "1"

#define APP_UID_FIRST 10000
#define APP_UID_COUNT 10000
#define ISOLATED_UID_OFFSET 80000
/* A process's one supplementary group is this plus its number, which it cannot change. */
#define PROCESS_GROUP_FIRST 50000
#define PATH_LENGTH_MAX 1023
#define PATH_DEPTH_MAX 32

struct record {
	const char *package;
	unsigned int version;
	unsigned int uid;
	const char *signer; /* its certificate's SHA-256 */
	bool development_key;
	const char *seinfo;
	const char *module_seinfo; /* NULL without a module */
	const char *data_type;
	const char *data_level;
	struct permission *permissions;
	struct permission *definitions;
	struct component *components;
};

extern const char *const protection_names[PROTECTIONS];

void record_write(const struct record *record, FILE *file);
void record_write_json(const struct record *record, FILE *file);
/*
 * Leaves record->package NULL if the app is not installed. If `only` names a component, the others
 * are skipped unparsed.
 */
bool record_read(struct record *record, const char *package, const char *only);
/* The same, but refuses an app that is not installed. */
bool record_find(struct record *record, const char *package, const char *only);

struct permission *find_permission(struct permission *list, const char *name);
/* It is dangerous, or is left for another app to define. */
bool is_granted_at_run_time(const struct permission *permission);
/* The app's permission of that name, if the component's process asks for it; or NULL. */
const struct permission *asked_for(const struct record *app, const struct component *component,
				   const char *name);

/* ".Main" and "Main" are short for "PACKAGE.Main". */
const char *full_component_name(const char *package, const char *name);
/* Relative, within the limits, and with no empty, "." or ".." part. */
bool is_plain_path(const char *path);

#endif
