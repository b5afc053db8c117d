// SPDX-License-Identifier: BSD-3-Clause
#include "install.h"

#include <stdlib.h>

#include "../module/memory.h"
#include "../service/channel.h"
#include "change.h"
#include "data.h"
#include "grant.h"
#include "loader.h"
#include "program.h"
#include "protection.h"
#include "signature.h"
#include "tree.h"
#include "uids.h"

struct candidate {
	struct package package;
	struct source manifest_source, overlay;
	struct manifest manifest;
	struct app_module *module; /* NULL if it has none */
	struct record *record;
	bool is_update;
};

static bool take_module(const struct package *package, struct app_module **result)
{
	struct app_module *module = allocate(sizeof(*module));

	for (enum module_file file = 0; file < MODULE_FILES; file++)
		if (!package_source(package,
				    format_text(MODULE_FOLDER "/%s", module_file_names[file]),
				    &module->sources[file]))
			return false;
	*result = app_module_is_present(module) ? module : NULL;
	return true;
}

static bool has_programs(const struct candidate *app)
{
	for (const struct component *it = app->manifest.components; it; it = it->next) {
		const struct packed_file *program = package_find(&app->package, it->program);

		if (!program || !program->executable)
			return refuse(&app->manifest_source, it->line, NO_PROGRAM, it->program);
		if (it->isolated && !is_self_contained(program->bytes, program->size))
			return refuse(&app->manifest_source, it->line, NOT_SELF_CONTAINED,
				      it->program);
	}
	return true;
}

static bool may_replace(const struct candidate *app, const char *signer, const struct record *old)
{
	if (strcmp(signer, old->signer) != 0)
		return refuse(
			&app->package.source, 0,
			"the installed %s has another signer; sign with its key, or uninstall it",
			old->package);
	return app->manifest.version >= old->version ||
	       refuse(&app->package.source, 0,
		      "version %u is older than the installed %u; raise android:versionCode",
		      app->manifest.version, old->version);
}

/* Everything that can be decided without changing anything. */
static bool examine(struct candidate *app)
{
	const struct package *package = &app->package;
	const char *signer = verify_signature(package);
	struct record old;

	if (!signer || !package_source(package, MANIFEST_NAME, &app->manifest_source) ||
	    !package_source(package, OVERLAY_NAME, &app->overlay) ||
	    !manifest_merge(&app->manifest, &app->manifest_source, &app->overlay, NULL) ||
	    !has_programs(app) || !take_module(package, &app->module) ||
	    (app->module && !app_module_compile(app->module, NULL)) ||
	    !record_read(&old, app->manifest.package, NULL))
		return false;
	app->is_update = old.package != NULL;
	if (!(app->is_update ? may_replace(app, signer, &old) : uid_find_free(&old.uid)) ||
	    !plan_app(app->record, &app->manifest, app->module, &package->certificate,
		      SYSTEM_FOLDER, old.uid))
		return false;
	keep_grants(app->record, &old);
	app->record->signer = signer;
	app->record->development_key = package->development_key;
	return true;
}

static struct source image_of(const struct app_module *module)
{
	return (struct source){.text = (char *)module->image, .size = module->image->size};
}

static bool write_record(const struct candidate *app)
{
	char *text = NULL;
	size_t size = 0;
	FILE *stream = open_memstream(&text, &size);

	if (!stream)
		return cannot("write", "the app's record");
	record_write(app->record, stream);

	bool done = (fclose(stream) == 0 || cannot("write", "the app's record")) &&
		    (size <= SOURCE_SIZE_MAX ||
		     refuse(&app->manifest_source, 0,
			    "its names come to more than the limit of %zu KiB",
			    SOURCE_SIZE_MAX / 1024)) &&
		    write_file(STORE_NEW "/" RECORD_NAME, text, size, 0600);

	free(text);
	return done;
}

static bool unpack(const struct candidate *app)
{
	const struct package *package = &app->package;

	for (const struct packed_file *file = package->files;
	     file < package->files + package->file_count; file++)
		if (!write_file(format_text(STORE_NEW "/%s", file->path), file->bytes, file->size,
				file->executable ? 0755 : 0644))
			return false;
	return write_record(app) &&
	       (!app->module || write_file(STORE_NEW "/" MODULE_IMAGE_NAME, app->module->image,
					   app->module->image->size, 0600));
}

static bool swap_module(const struct candidate *app)
{
	if (!app->module)
		return !app->is_update || loader_remove(app->record->package, false);

	struct source image = image_of(app->module);
	struct app_module *fresh;

	return loader_add(&image) || (take_module(&app->package, &fresh) && loader_explain(fresh));
}

static bool give_home(const struct candidate *app)
{
	const struct record *record = app->record;

	return uid_claim(record->uid, record->package) && data_remove(record->package) &&
	       data_create(record, app->module ? app->module->file_lines : NULL);
}

/* Keeps the problem that led here, if there was one. */
static bool settle_after(bool committed)
{
	struct problem original = problem;
	bool settled = change_settle(committed);

	if (!committed)
		problem = original;
	return committed && settled;
}

bool install(const char *path, struct record *record)
{
	struct candidate app = {.record = record};

	if (!package_read(&app.package, path) || !examine(&app))
		return false;
	return settle_after(change_begin(record->package, record->uid) && unpack(&app) &&
			    (!app.is_update || stop_app(record->package)) && swap_module(&app) &&
			    (app.is_update || give_home(&app)) && change_commit(record->package));
}

bool stop_app(const char *package)
{
	struct record app;

	return record_find(&app, package, "") &&
	       channel_ask(ZYGOTE_SOCKET, (const char *[]){"stop", package, NULL}, false, NULL) &&
	       report_stop(app.uid);
}

bool uninstall(const char *package)
{
	struct record app;

	return record_find(&app, package, "") && stop_app(package) &&
	       settle_after(change_begin(package, app.uid) && change_commit(package));
}

static bool is_not_installed(const char *package)
{
	struct record app;

	return record_read(&app, package, "") &&
	       (!app.package ||
		decline("%s is installed, so its module changes only with the app", package));
}

bool load_module(const char *folder)
{
	struct app_module module = {0}, fresh = {0};

	if (!app_module_read(&module, folder) || !app_module_compile(&module, NULL) ||
	    !is_not_installed(module.package))
		return false;

	struct source image = image_of(&module);

	return loader_add(&image) || (app_module_read(&fresh, folder) && loader_explain(&fresh));
}

bool unload_module(const char *package)
{
	return is_not_installed(package) && loader_remove(package, true);
}
