/* SPDX-License-Identifier: BSD-3-Clause */
/* pm's reports. The caller holds the store's lock. */
#ifndef KEEL_REPORT_H
#define KEEL_REPORT_H

#include "record.h"

/* The installed packages in order, ending in NULL; or NULL. */
const char **installed_packages(void);
bool report_list(bool json);
void report_app(const struct record *app, bool json);

#endif
