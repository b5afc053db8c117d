/* SPDX-License-Identifier: BSD-3-Clause */
/* Which app has which uid: a link for each, named by the number. The lowest free one is next. */
#ifndef KEEL_UIDS_H
#define KEEL_UIDS_H

#include <stdbool.h>

bool uid_find_free(unsigned int *uid);
bool uid_claim(unsigned int uid, const char *package);
bool uid_release(unsigned int uid);
/* NULL if no app has it. */
const char *uid_owner(unsigned int uid);

#endif
