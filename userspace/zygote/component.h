/* SPDX-License-Identifier: BSD-3-Clause */
/* A process on its way from the zygote to being a component of an app. */
#ifndef KEEL_COMPONENT_H
#define KEEL_COMPONENT_H

#include <sys/types.h>

#include "../package-manager/record.h"

/* Gives up root for good. `group` is the one supplementary group, or NULL. */
bool become_user(uid_t uid, const gid_t *group);
/* Takes the user, then the domain. */
bool become_component(const struct record *app, const struct component *component);
/* Returns only on failure. arguments[0] is overwritten. */
bool run_component(const struct record *app, const struct component *component, char **arguments);

#endif
