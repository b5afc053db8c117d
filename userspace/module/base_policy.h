/* SPDX-License-Identifier: BSD-3-Clause */
/* The policy image that a module is checked against, read by the monitor's own engine. */
#ifndef KEEL_BASE_POLICY_H
#define KEEL_BASE_POLICY_H

#include <keel/module.h>

#include "source.h"

struct base_policy;

/* A program has one. */
struct base_policy *base_open(const char *path);
bool base_has_type(const struct base_policy *base, const char *name);
bool base_has_class(const struct base_policy *base, const char *name);
bool base_has_permission(const struct base_policy *base, const char *class_name, const char *name);
/* Why the monitor would refuse this module image, or NULL. */
const char *base_objection(struct base_policy *base, const struct keel_module_header *image);

#endif
