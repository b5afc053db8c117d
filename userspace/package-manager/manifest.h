/* SPDX-License-Identifier: BSD-3-Clause */
/* AndroidManifest.xml, as text: what the installer needs of it. docs/permissions.md has the rules.
 */
#ifndef KEEL_MANIFEST_H
#define KEEL_MANIFEST_H

#include "../module/source.h"

#define MANIFEST_NAME "AndroidManifest.xml"
#define OVERLAY_NAME "AndroidManifest.overlay.xml"
#define COMPONENTS_MAX 1024
#define PERMISSIONS_MAX 1024
#define NO_PROGRAM \
	"this component runs %s, which is missing or not executable; add it, or chmod +x it"

/* From the most open to the most closed. */
enum protection {
	PROTECTION_UNDEFINED,
	PROTECTION_NORMAL,
	PROTECTION_DANGEROUS,
	PROTECTION_SIGNATURE,
	PROTECTIONS,
};

/* What another app needs to call a component, to read it and to write it. Each is a right's bit. */
enum guard {
	GUARD_CALL,
	GUARD_READ,
	GUARD_WRITE,
	GUARDS,
};

struct component {
	const char *kind;
	const char *name;    /* in full */
	const char *process; /* in full */
	const char *program; /* a path in the package */
	const char *context; /* chosen at install */
	unsigned int process_number;
	const char *uses; /* for each of the app's permissions, '1' if its process asks for it */
	const char *guards[GUARDS]; /* a permission, or NULL */
	bool exported;
	bool isolated;
	unsigned int line;
	struct component *next;
};

/* One that an app asks for, or one that an app or the system defines. */
struct permission {
	const char *name;
	enum protection protection;
	bool is_system;
	bool granted;
	const struct source *source;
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
	struct permission *definitions;
};

bool manifest_parse(struct manifest *manifest, const struct source *source);
/* `overlay` may be NULL or absent. `package`, unless it is NULL, overrides both files. */
bool manifest_merge(struct manifest *manifest, const struct source *source,
		    const struct source *overlay, const char *package);
/* Only the <permission> elements, as for the system's list. */
bool manifest_definitions(const struct source *source, struct permission **definitions);

#endif
