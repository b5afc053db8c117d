/* SPDX-License-Identifier: BSD-3-Clause */
/* Decides an app's seinfo, permissions and contexts. It changes nothing. */
#ifndef KEEL_PLAN_H
#define KEEL_PLAN_H

#include "../module/app_module.h"
#include "record.h"

struct certificate {
	const unsigned char *bytes; /* X.509, in DER */
	size_t size;
};

bool plan_same_package(const struct manifest *manifest, const struct app_module *module);
/*
 * `module` is NULL if the app has none. `system` is the folder of seapp_contexts,
 * mac_permissions.xml, permissions.xml and keys/. Fills in all of the record but its signer.
 */
bool plan_app(struct record *record, const struct manifest *manifest,
	      const struct app_module *module, const struct certificate *certificate,
	      const char *system, unsigned int uid);

#endif
