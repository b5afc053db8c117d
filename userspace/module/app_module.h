/* SPDX-License-Identifier: BSD-3-Clause */
/* An app's policy module: four files that are checked together. */
#ifndef KEEL_APP_MODULE_H
#define KEEL_APP_MODULE_H

#include "compiler.h"
#include "file_contexts.h"
#include "mac_permissions.h"
#include "seapp_contexts.h"

enum module_file {
	MODULE_CIL,
	MODULE_FILE_CONTEXTS,
	MODULE_SEAPP_CONTEXTS,
	MODULE_MAC_PERMISSIONS,
	MODULE_FILES,
};

extern const char *const module_file_names[MODULE_FILES];

struct app_module {
	struct source sources[MODULE_FILES];
	const char *package;
	const char *seinfo;
	const struct xml *signer, *stanza;
	struct compiler *compiler;
	const struct keel_module_header *image;
	struct seapp_line *seapp_lines;
	struct file_line *file_lines;
};

bool app_module_read(struct app_module *module, const char *folder);
/* Whether any of its files is there. */
bool app_module_is_present(const struct app_module *module);
/* Checks and compiles the sources, which it uses up. `base` may be NULL. */
bool app_module_compile(struct app_module *module, struct base_policy *base);

#endif
