/* SPDX-License-Identifier: BSD-3-Clause */
/* Where installed apps are kept, and the lock on them. No package's name begins with a dot. */
#ifndef KEEL_STORE_H
#define KEEL_STORE_H

#include "record.h"

#define SYSTEM_FOLDER "/etc/keel"
#define STORE_LOCK APPS_FOLDER "/.lock"
#define STORE_UIDS APPS_FOLDER "/.uids"
/* While an app is being changed: a link that names it, its next version, and its last. */
#define STORE_PENDING APPS_FOLDER "/.pending"
#define STORE_NEW APPS_FOLDER "/.new"
#define STORE_OLD APPS_FOLDER "/.old"

/* In an app's folder, beside its record and the files of its package. */
#define MODULE_IMAGE_NAME ".module"
#define MODULE_FOLDER "policy"

bool store_lock_to_change(void);
/* Refuses a store in which a change was cut off. */
bool store_lock_to_read(void);
void store_unlock(void);

bool exists(const char *path);
/* A symbolic link's text, or NULL. */
char *link_text(const char *path);

#endif
