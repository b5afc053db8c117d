// SPDX-License-Identifier: BSD-3-Clause
#include "plan.h"

#include <ctype.h>
#include <string.h>

#include "../module/memory.h"
#include "protection.h"

struct planner {
	struct record *record;
	const struct manifest *manifest;
	const struct app_module *module;
	const struct certificate *certificate;
	const char *system;
	struct source seapp_source;
	struct seapp_line *seapp_lines;
};

static bool is_hex(const char *text)
{
	return !text[strspn(text, "0123456789abcdefABCDEF \t\n")];
}

static bool spells(const char *hex, const struct certificate *certificate)
{
	size_t digits = 0;

	for (; *hex; hex++) {
		if (isspace((unsigned char)*hex))
			continue;
		if (digits == 2 * certificate->size)
			return false;

		unsigned int nibble = certificate->bytes[digits / 2] >> (digits % 2 ? 0 : 4) & 0xf;

		if (tolower((unsigned char)*hex) != "0123456789abcdef"[nibble])
			return false;
		digits++;
	}
	return digits && digits == 2 * certificate->size;
}

/* A certificate in hex, or @TAG for the one in keys/TAG.der. */
static bool is_signer(const char *signature, const void *data)
{
	const struct planner *planner = data;
	const struct certificate *certificate = planner->certificate;
	struct source key;

	if (*signature != '@')
		return spells(signature, certificate);
	return is_word(signature + 1, "") &&
	       source_read(&key, planner->system, format_text("keys/%s.der", signature + 1)) &&
	       key.text && key.size && key.size == certificate->size &&
	       memcmp(key.text, certificate->bytes, key.size) == 0;
}

static bool check_permissions(const struct manifest *manifest, const struct source *source,
			      const struct xml *stanza)
{
	for (const struct permission *it = manifest->permissions; it; it = it->next) {
		const struct xml *denial = stanza_denial(stanza, it->name);

		if (denial)
			return refuse(it->source, it->line,
				      "this app may not ask for %s: %s:%u denies it", it->name,
				      source->name, denial->line);
	}
	return true;
}

static bool read_system_file(const struct planner *planner, struct source *source, const char *name)
{
	return source_read(source, planner->system, name) &&
	       (source->text || refuse(source, 0, "the system's file is missing"));
}

static bool apply_system_signers(const struct planner *planner)
{
	struct source source;

	if (!read_system_file(planner, &source, "mac_permissions.xml"))
		return false;

	const struct xml *policy = mac_permissions_parse(&source);

	if (!policy)
		return false;

	const struct xml *stanza =
		mac_permissions_stanza(policy, planner->manifest->package, is_signer, planner);

	planner->record->seinfo = stanza_seinfo(stanza);
	return check_permissions(planner->manifest, &source, stanza);
}

bool plan_same_package(const struct manifest *manifest, const struct app_module *module)
{
	return strcmp(module->package, manifest->package) == 0 ||
	       refuse(&module->sources[MODULE_MAC_PERMISSIONS], module->stanza->line,
		      "the module is for %s, but the app is %s", module->package,
		      manifest->package);
}

static bool apply_module_signer(const struct planner *planner)
{
	const struct app_module *module = planner->module;
	const struct source *source = &module->sources[MODULE_MAC_PERMISSIONS];
	const char *signature = signer_signature(module->signer);

	if (!plan_same_package(planner->manifest, module))
		return false;
	/* The package's signature covers this file, so a placeholder can only mean that signer. */
	if (is_hex(signature) && planner->certificate->size &&
	    !spells(signature, planner->certificate))
		return refuse(source, module->signer->line,
			      "this is not the certificate that signed the app; write "
			      "signature=\"@SELF\"");
	planner->record->module_seinfo = module->seinfo;
	return check_permissions(planner->manifest, source, module->stanza);
}

/* A module chooses its own seinfo, so that selects among its own lines and never the system's. */
static const struct seapp_line *choose_line(const struct planner *planner, const char *user,
					    const char *name, enum seapp_key output)
{
	struct seapp_query query = {user, planner->record->module_seinfo, name,
				    planner->manifest->target_sdk};
	const struct seapp_line *line = NULL;

	if (planner->module)
		line = seapp_lookup(planner->module->seapp_lines, &query, output);
	query.seinfo = planner->record->seinfo;
	if (!line)
		line = seapp_lookup(planner->seapp_lines, &query, output);
	if (!line)
		note_problem(&planner->seapp_source, 0,
			     "no line gives a %s to user=%s seinfo=%s name=%s",
			     seapp_key_names[output], user, query.seinfo, name);
	return line;
}

static bool choose_contexts(const struct planner *planner)
{
	struct record *record = planner->record;
	unsigned int app_id = record->uid - APP_UID_FIRST;
	const struct seapp_line *line = choose_line(planner, "_app", record->package, SEAPP_TYPE);

	if (!line)
		return false;

	/* A module's lines say levelFrom=all, so the app's files and other processes follow. */
	const char *module_level = planner->module ? seapp_full_level(app_id) : NULL;

	record->data_type = line->values[SEAPP_TYPE];
	record->data_level = module_level ? module_level : seapp_level(line, app_id);
	for (struct component *it = record->components; it; it = it->next) {
		line = choose_line(planner, it->isolated ? "_isolated" : "_app", it->process,
				   SEAPP_DOMAIN);
		if (!line)
			return false;
		it->context = format_text("u:r:%s:%s", line->values[SEAPP_DOMAIN],
					  module_level ? module_level : seapp_level(line, app_id));
	}
	return true;
}

static bool apply_protection_levels(const struct planner *planner)
{
	struct record *record = planner->record;
	struct source *list = allocate(sizeof(*list));

	return !record->permissions ||
	       (read_system_file(planner, list, PERMISSION_LIST_NAME) &&
		decide_permissions(record, list, strcmp(record->seinfo, PLATFORM_SEINFO) == 0));
}

bool plan_app(struct record *record, const struct manifest *manifest,
	      const struct app_module *module, const struct certificate *certificate,
	      const char *system, unsigned int uid)
{
	struct planner planner = {.record = record,
				  .manifest = manifest,
				  .module = module,
				  .certificate = certificate,
				  .system = system};

	*record = (struct record){.package = manifest->package,
				  .version = manifest->version,
				  .uid = uid,
				  .permissions = manifest->permissions,
				  .definitions = manifest->definitions,
				  .components = manifest->components};
	return apply_system_signers(&planner) && (!module || apply_module_signer(&planner)) &&
	       read_system_file(&planner, &planner.seapp_source, "seapp_contexts") &&
	       seapp_parse(&planner.seapp_source, &planner.seapp_lines) &&
	       choose_contexts(&planner) && apply_protection_levels(&planner);
}
