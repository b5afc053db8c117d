// SPDX-License-Identifier: BSD-3-Clause
#include "mac_permissions.h"

#include <string.h>

#define SEINFO_LENGTH_MAX 127

static const struct xml *find_child(const struct xml *parent, const char *kind, const char *name)
{
	for (const struct xml *child = parent->first; child; child = child->next)
		if (xml_is(child, kind) &&
		    (!name || strcmp(xml_attribute(child, "name"), name) == 0))
			return child;
	return NULL;
}

static bool needs(const struct source *source, const struct xml *element, const char *attribute)
{
	const char *value = xml_attribute(element, attribute);

	return (value && *value) ||
	       refuse(source, element->line, "<%s> needs a %s attribute", element->name, attribute);
}

static bool check_seinfo(const struct source *source, const struct xml *seinfo)
{
	if (!needs(source, seinfo, "value"))
		return false;

	const char *value = xml_attribute(seinfo, "value");

	if (!is_word(value, ".") || strlen(value) > SEINFO_LENGTH_MAX)
		return refuse(source, seinfo->line,
			      "seinfo '%.60s' must be up to %d letters, digits, '_' and '.'", value,
			      SEINFO_LENGTH_MAX);
	return find_child(seinfo->parent, "seinfo", NULL) == seinfo ||
	       refuse(source, seinfo->line, "<%s> has a second <seinfo>", seinfo->parent->name);
}

static bool check_setting(const struct source *source, const struct xml *element)
{
	if (element->first)
		return refuse(source, element->first->line, "<%s> does not belong in <%s>",
			      element->first->name, element->name);
	if (xml_is(element, "seinfo"))
		return check_seinfo(source, element);
	if (xml_is(element, "allow-permission") || xml_is(element, "deny-permission"))
		return needs(source, element, "name");
	if (xml_is(element, "cert") && xml_is(element->parent, "signer"))
		return needs(source, element, "signature");
	return xml_is(element, "allow-all") ||
	       refuse(source, element->line, "<%s> does not belong in <%s>", element->name,
		      element->parent->name);
}

static bool check_settings(const struct source *source, const struct xml *stanza)
{
	for (const struct xml *child = stanza->first; child; child = child->next)
		if (!check_setting(source, child))
			return false;
	return true;
}

static bool check_package(const struct source *source, const struct xml *package)
{
	if (!needs(source, package, "name"))
		return false;

	const char *name = xml_attribute(package, "name");

	if (!is_package_name(name))
		return refuse(source, package->line,
			      "'%.60s' is not a package name such as org.example.app", name);
	if (find_child(package->parent, "package", name) != package)
		return refuse(source, package->line, "this signer names %s twice", name);
	return check_settings(source, package);
}

static bool check_signer(const struct source *source, const struct xml *signer)
{
	if (!find_child(signer, "cert", NULL) && !needs(source, signer, "signature"))
		return false;
	for (const struct xml *child = signer->first; child; child = child->next)
		if (!(xml_is(child, "package") ? check_package : check_setting)(source, child))
			return false;
	return true;
}

static bool check_stanza(const struct source *source, const struct xml *stanza)
{
	if (xml_is(stanza, "signer"))
		return check_signer(source, stanza);
	if (!xml_is(stanza, "default"))
		return refuse(source, stanza->line,
			      "<policy> holds <signer> and <default>, not <%s>", stanza->name);
	if (find_child(stanza->parent, "default", NULL) != stanza)
		return refuse(source, stanza->line, "there is a second <default>");
	return check_settings(source, stanza);
}

const struct xml *mac_permissions_parse(const struct source *source)
{
	const struct xml *policy = xml_parse(source, "policy");

	for (const struct xml *stanza = policy ? policy->first : NULL; stanza;
	     stanza = stanza->next)
		if (!check_stanza(source, stanza))
			return NULL;
	return policy;
}

const char *signer_signature(const struct xml *signer)
{
	const char *signature = xml_attribute(signer, "signature");

	for (const struct xml *child = signer->first; child; child = child->next) {
		if (!xml_is(child, "cert"))
			continue;
		if (signature)
			return NULL;
		signature = xml_attribute(child, "signature");
	}
	return signature;
}

static bool has_settings(const struct xml *signer)
{
	for (const struct xml *child = signer->first; child; child = child->next)
		if (!xml_is(child, "package") && !xml_is(child, "cert"))
			return true;
	return false;
}

const struct xml *mac_permissions_stanza(const struct xml *policy, const char *package,
					 bool (*is_signer)(const char *signature, const void *data),
					 const void *data)
{
	const struct xml *general = NULL;

	for (const struct xml *signer = policy->first; signer; signer = signer->next) {
		const char *signature = xml_is(signer, "signer") ? signer_signature(signer) : NULL;

		if (!signature || !is_signer(signature, data))
			continue;

		const struct xml *particular = find_child(signer, "package", package);

		if (particular)
			return particular;
		if (!general && has_settings(signer))
			general = signer;
	}
	return general ? general : find_child(policy, "default", NULL);
}

const char *stanza_seinfo(const struct xml *stanza)
{
	const struct xml *seinfo = stanza ? find_child(stanza, "seinfo", NULL) : NULL;

	return seinfo ? xml_attribute(seinfo, "value") : SEINFO_DEFAULT;
}

const struct xml *stanza_denial(const struct xml *stanza, const char *permission)
{
	if (!stanza)
		return NULL;

	const struct xml *denial = find_child(stanza, "deny-permission", permission);

	if (denial || find_child(stanza, "allow-all", NULL) ||
	    find_child(stanza, "allow-permission", permission))
		return denial;
	return find_child(stanza, "allow-permission", NULL);
}
