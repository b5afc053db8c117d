/* SPDX-License-Identifier: BSD-3-Clause */
/* Run-time grants, and pm's reports to the context manager. The caller holds the store's lock. */
#ifndef KEEL_GRANT_H
#define KEEL_GRANT_H

#include <stdbool.h>

/* When it returns, the app's running processes have gained or lost the rights. */
bool set_grant(const char *package, const char *permission, bool granted);
/* Ends all that the app's processes were granted, and so all that they lent. */
bool report_stop(unsigned int uid);

#endif
