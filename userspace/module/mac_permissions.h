/* SPDX-License-Identifier: BSD-3-Clause */
/* mac_permissions.xml: the seinfo and the permissions that go with a signer. */
#ifndef KEEL_MAC_PERMISSIONS_H
#define KEEL_MAC_PERMISSIONS_H

#include "xml.h"

#define SEINFO_DEFAULT "default"

/* Checks every stanza, and returns <policy>. */
const struct xml *mac_permissions_parse(const struct source *source);

/*
 * A stanza is the <package>, <signer> or <default> that governs an app, or NULL if none does.
 * `is_signer` says whether the text of a signature attribute names the app's certificate.
 */
const struct xml *mac_permissions_stanza(const struct xml *policy, const char *package,
					 bool (*is_signer)(const char *signature, const void *data),
					 const void *data);
const char *stanza_seinfo(const struct xml *stanza);
/* The element that keeps a permission from the app, if there is one. */
const struct xml *stanza_denial(const struct xml *stanza, const char *permission);

/* NULL if the signer names several certificates. */
const char *signer_signature(const struct xml *signer);

#endif
