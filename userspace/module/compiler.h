/* SPDX-License-Identifier: BSD-3-Clause */
/* Compiles sepolicy.cil, by itself, into a module image. */
#ifndef KEEL_COMPILER_H
#define KEEL_COMPILER_H

#include <keel/module.h>

#include "base_policy.h"

/* What bounds a type in the end. */
enum type_family {
	FAMILY_NONE,
	FAMILY_DOMAIN,
	FAMILY_FILE,
	FAMILY_TMPFS,
};

struct compiler;

/* `base` may be NULL: then a name that the system lacks is left for the monitor to refuse. */
struct compiler *compile_cil(struct source *source, const char *package,
			     const struct base_policy *base);
const struct keel_module_header *compiled_image(const struct compiler *compiler);
/* FAMILY_NONE unless `name` is BLOCK.TYPE for one of the module's types. */
enum type_family compiled_family(struct compiler *compiler, const char *name);

/* The package with '_' for '.'. */
const char *block_name(const char *package);

#endif
