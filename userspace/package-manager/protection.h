/* SPDX-License-Identifier: BSD-3-Clause */
/* What an app is granted at install, by the protection level of each permission that it asks for.
 */
#ifndef KEEL_PROTECTION_H
#define KEEL_PROTECTION_H

#include "record.h"

#define PERMISSION_LIST_NAME "permissions.xml"
#define PLATFORM_SEINFO "platform"

/* `list` is the system's permissions. Its definitions win over the app's own. */
bool decide_permissions(struct record *app, const struct source *list, bool is_platform);
/* An update keeps what was granted at run time, where the permission still means the same. */
void keep_grants(struct record *app, const struct record *old);

#endif
