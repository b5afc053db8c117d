/* SPDX-License-Identifier: BSD-3-Clause */
/* Hands compiled modules to the monitor. */
#ifndef KEEL_LOADER_H
#define KEEL_LOADER_H

#include "../module/app_module.h"

/* Adds the module, or replaces its package's. */
bool loader_add(const struct source *image);
/* A package with no module is not a problem unless `must_exist`. */
bool loader_remove(const char *package, bool must_exist);

/*
 * The base policy is not opened on the way to success. After a refusal, this compiles fresh sources
 * against it, and replaces the problem with one that has a line if there is one. Always false.
 */
bool loader_explain(struct app_module *module);

#endif
