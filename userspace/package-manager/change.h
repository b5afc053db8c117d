/* SPDX-License-Identifier: BSD-3-Clause */
/*
 * One change to one app, which happens wholly or not at all. The caller holds the store's lock.
 *
 * change_begin() writes down which app it is. Until change_commit() has made its last rename, the
 * old version counts. change_settle() then brings the module, the data and the uid into line with
 * whichever version counts. It can be cut off and run again at any point.
 */
#ifndef KEEL_CHANGE_H
#define KEEL_CHANGE_H

#include "store.h"

/* Takes the lock, and settles a change that was cut off. */
bool change_lock(void);

bool change_begin(const char *package, unsigned int uid);
/* The app becomes what is in STORE_NEW, or nothing if that is absent. */
bool change_commit(const char *package);
/* `in_line` says that the caller has seen to the module and the data of a first install. */
bool change_settle(bool in_line);

/* Gives the monitor the installed app's module, or takes away one that it should not have. */
bool change_restore_module(const char *package);
void warn_of_problem(const char *package);

#endif
