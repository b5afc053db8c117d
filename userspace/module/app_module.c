// SPDX-License-Identifier: BSD-3-Clause
#include "app_module.h"

#include <string.h>
#include <strings.h>

#define ISOLATED_DOMAIN "isolated_app"

const char *const module_file_names[MODULE_FILES] = {"sepolicy.cil", "file_contexts",
						     "seapp_contexts", "mac_permissions.xml"};

bool app_module_read(struct app_module *module, const char *folder)
{
	for (enum module_file file = 0; file < MODULE_FILES; file++)
		if (!source_read(&module->sources[file], folder, module_file_names[file]))
			return false;
	return true;
}

bool app_module_is_present(const struct app_module *module)
{
	for (enum module_file file = 0; file < MODULE_FILES; file++)
		if (module->sources[file].text)
			return true;
	return false;
}

static bool check_mac_permissions(struct app_module *module)
{
	const struct source *source = &module->sources[MODULE_MAC_PERMISSIONS];
	const struct xml *policy = mac_permissions_parse(source);

	if (!policy)
		return false;

	const struct xml *signer = policy->first;

	if (!signer || signer->next || !xml_is(signer, "signer") || !signer_signature(signer))
		return refuse(source, (signer ? policy->last : policy)->line,
			      "a module has one <signer>, with one certificate");
	module->signer = signer;
	for (const struct xml *child = signer->first; child; child = child->next) {
		if (xml_is(child, "cert"))
			continue;
		if (!xml_is(child, "package") || module->stanza)
			return refuse(source, child->line,
				      "a module's <signer> holds only the app's own <package>");
		module->stanza = child;
	}
	if (!module->stanza)
		return refuse(source, signer->line, "the <signer> needs the app's <package>");
	module->package = xml_attribute(module->stanza, "name");
	module->seinfo = stanza_seinfo(module->stanza);
	return strcasecmp(module->seinfo, SEINFO_DEFAULT) != 0 ||
	       refuse(source, module->stanza->line, "the <package> needs a <seinfo> of its own");
}

static bool is_module_key(enum seapp_key key)
{
	return key == SEAPP_USER || key == SEAPP_SEINFO || key == SEAPP_NAME ||
	       key == SEAPP_DOMAIN || key == SEAPP_LEVEL_FROM;
}

static bool check_seapp_domain(struct app_module *module, const struct seapp_line *line)
{
	const struct source *source = &module->sources[MODULE_SEAPP_CONTEXTS];
	const char *user = line->values[SEAPP_USER], *domain = line->values[SEAPP_DOMAIN];

	if (strcasecmp(user, "_isolated") == 0)
		return strcmp(domain, ISOLATED_DOMAIN) == 0 ||
		       refuse(source, line->number, "user=_isolated needs domain=" ISOLATED_DOMAIN);
	if (strcasecmp(user, "_app") != 0)
		return refuse(source, line->number, "user must be _app or _isolated, not '%s'",
			      user);
	return strcmp(domain, KEEL_MODULE_DOMAIN_BOUND) == 0 ||
	       compiled_family(module->compiler, domain) == FAMILY_DOMAIN ||
	       refuse(source, line->number,
		      "'%s' is neither untrusted_app nor a domain of this module, %s.NAME", domain,
		      block_name(module->package));
}

static bool check_seapp_line(struct app_module *module, const struct seapp_line *line)
{
	const struct source *source = &module->sources[MODULE_SEAPP_CONTEXTS];
	size_t length = strlen(module->package);

	for (enum seapp_key key = 0; key < SEAPP_KEYS; key++)
		if (is_module_key(key) != (line->values[key] != NULL))
			return refuse(source, line->number, "a module's line %s %s=",
				      line->values[key] ? "may not have" : "needs",
				      seapp_key_names[key]);

	const char *name = line->values[SEAPP_NAME];

	if (strcasecmp(line->values[SEAPP_SEINFO], module->seinfo) != 0)
		return refuse(source, line->number, "seinfo must be %s, as in mac_permissions.xml",
			      module->seinfo);
	if (strncasecmp(name, module->package, length) != 0 || !strchr(":*", name[length]))
		return refuse(source, line->number, "name must be %s or %s:PROCESS",
			      module->package, module->package);
	if (strcasecmp(line->values[SEAPP_LEVEL_FROM], "all") != 0)
		return refuse(source, line->number, "a module's line needs levelFrom=all");
	return check_seapp_domain(module, line);
}

static bool check_contexts(struct app_module *module)
{
	struct source *files = &module->sources[MODULE_FILE_CONTEXTS];

	if (!file_contexts_parse(files, &module->file_lines))
		return false;
	for (const struct file_line *line = module->file_lines; line; line = line->next)
		if (compiled_family(module->compiler, line->type) != FAMILY_FILE &&
		    strcmp(line->type, KEEL_MODULE_FILE_BOUND) != 0)
			return refuse(
				files, line->number,
				"'%.200s' is neither app_data_file nor a file type of this module, "
				"%s.NAME",
				line->type, block_name(module->package));
	if (!seapp_parse(&module->sources[MODULE_SEAPP_CONTEXTS], &module->seapp_lines))
		return false;
	for (const struct seapp_line *line = module->seapp_lines; line; line = line->next)
		if (!check_seapp_line(module, line))
			return false;
	return true;
}

bool app_module_compile(struct app_module *module, struct base_policy *base)
{
	struct source *cil = &module->sources[MODULE_CIL];

	for (enum module_file file = 0; file < MODULE_FILES; file++)
		if (!module->sources[file].text)
			return refuse(
				&module->sources[file], 0,
				"the file is missing; a module has sepolicy.cil, file_contexts, "
				"seapp_contexts and mac_permissions.xml");
	if (!check_mac_permissions(module))
		return false;
	module->compiler = compile_cil(cil, module->package, base);
	if (!module->compiler || !check_contexts(module))
		return false;
	module->image = compiled_image(module->compiler);

	const char *objection = base ? base_objection(base, module->image) : NULL;

	return !objection || refuse(cil, 0, "the monitor would refuse the module: %s", objection);
}
