/* SPDX-License-Identifier: BSD-3-Clause */
/* AndroidManifest.xml, as text: what the installer needs of it. */
#ifndef KEEL_MANIFEST_H
#define KEEL_MANIFEST_H

#include "../module/source.h"

#define MANIFEST_NAME "AndroidManifest.xml"
#define COMPONENTS_MAX 1024
#define PERMISSIONS_MAX 1024
#define NO_PROGRAM \
	"this component runs %s, which is missing or not executable; add it, or chmod +x it"

struct component {
	const char *kind;
	const char *name;    /* in full */
	const char *process; /* in full */
	const char *program; /* a path in the package */
	const char *context; /* chosen at install */
	bool isolated;
	unsigned int line;
	struct component *next;
};

struct permission {
	const char *name;
	unsigned int line;
	struct permission *next;
};

struct manifest {
	const struct source *source;
	const char *package;
	unsigned int version;
	unsigned int target_sdk;
	struct component *components;
	struct permission *permissions;
};

bool manifest_parse(struct manifest *manifest, const struct source *source);

#endif
