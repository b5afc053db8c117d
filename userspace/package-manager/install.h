/* SPDX-License-Identifier: BSD-3-Clause */
/* What changes the set of apps. The caller holds the store's lock. */
#ifndef KEEL_INSTALL_H
#define KEEL_INSTALL_H

#include "record.h"

/* Installs or updates, and fills in the record. */
bool install(const char *path, struct record *record);
bool uninstall(const char *package);
bool stop_app(const char *package);

/* A module by itself, for a package that is not installed. */
bool load_module(const char *folder);
bool unload_module(const char *package);

#endif
