// SPDX-License-Identifier: BSD-3-Clause
/*
 * The installer's checks, run on the host for the keel command.
 *
 *   app-checker module FOLDER BASE OUTPUT
 *   app-checker app FOLDER
 *   app-checker plan FOLDER SYSTEM CERTIFICATE UID
 *   app-checker caps ...   (see caps.h)
 *
 * It prints one JSON object and exits with 0, or prints a problem's line, reason and file, each on
 * a line of its own, and exits with 1.
 */
#include <stdlib.h>
#include <sys/stat.h>

#include "../module/memory.h"
#include "../package-manager/package.h"
#include "../package-manager/program.h"
#include "../package-manager/store.h"
#include "caps.h"

#define USAGE_STATUS 2

struct app {
	struct source source, overlay;
	struct manifest manifest;
	struct app_module *module; /* NULL if it has none */
};

static bool check_module(const char *folder, const char *base_path, const char *output)
{
	struct app_module module = {0};
	struct base_policy *base = base_open(base_path);

	if (!base || !app_module_read(&module, folder) || !app_module_compile(&module, base))
		return false;

	const struct keel_module_header *image = module.image;
	FILE *file = fopen(output, "wb");

	if (!file)
		return cannot("create", output);
	fwrite(image, image->size, 1, file);
	if (fclose(file) != 0)
		return cannot("write", output);
	printf("{\"package\": \"%s\", \"seinfo\": \"%s\", \"types\": %u, \"rules\": %u, "
	       "\"transitions\": %u, \"bytes\": %u}\n",
	       module.package, module.seinfo, image->type_count, image->rule_count,
	       image->transition_count, image->size);
	return true;
}

static bool read_app(struct app *app, const char *folder)
{
	struct app_module *module = allocate(sizeof(*module));

	if (!source_read(&app->source, folder, MANIFEST_NAME) ||
	    !source_read(&app->overlay, folder, OVERLAY_NAME) ||
	    !manifest_merge(&app->manifest, &app->source, &app->overlay, NULL) ||
	    !app_module_read(module, format_text("%s/" MODULE_FOLDER, folder)))
		return false;
	app->module = app_module_is_present(module) ? module : NULL;
	return !app->module ||
	       (app_module_compile(module, NULL) && plan_same_package(&app->manifest, module));
}

static bool check_program(const struct app *app, const char *folder, const struct component *it)
{
	const char *path = format_text("%s/%s", folder, it->program);
	struct source program;
	struct stat status;

	if (stat(path, &status) != 0 || !S_ISREG(status.st_mode) || !(status.st_mode & S_IXUSR))
		return refuse(&app->source, it->line, NO_PROGRAM, it->program);
	return !it->isolated || (source_read_up_to(&program, path, PACKAGE_SIZE_MAX) &&
				 (is_self_contained(program.text, program.size) ||
				  refuse(&app->source, it->line, NOT_SELF_CONTAINED, it->program)));
}

static bool check_app(const char *folder)
{
	struct app app;

	if (!read_app(&app, folder))
		return false;
	for (const struct component *it = app.manifest.components; it; it = it->next)
		if (!check_program(&app, folder, it))
			return false;
	printf("{\"package\": \"%s\", \"version_code\": %u, \"module\": %s}\n",
	       app.manifest.package, app.manifest.version, app.module ? "true" : "false");
	return true;
}

static bool plan(const char *folder, const char *system, const char *certificate, const char *uid)
{
	struct record record;
	struct source key;
	struct app app;

	if (!read_app(&app, folder) || !source_read_up_to(&key, certificate, SOURCE_SIZE_MAX) ||
	    !plan_app(&record, &app.manifest, app.module,
		      &(struct certificate){(const unsigned char *)key.text, key.size}, system,
		      (unsigned int)strtoul(uid, NULL, 10)))
		return false;
	record.signer = "";
	record_write_json(&record, stdout);
	return true;
}

int main(int argc, char **argv)
{
	bool sound;

	if (argc == 5 && strcmp(argv[1], "module") == 0)
		sound = check_module(argv[2], argv[3], argv[4]);
	else if (argc == 3 && strcmp(argv[1], "app") == 0)
		sound = check_app(argv[2]);
	else if (argc == 6 && strcmp(argv[1], "plan") == 0)
		sound = plan(argv[2], argv[3], argv[4], argv[5]);
	else if (argc == 2 + CAPS_OPERANDS && strcmp(argv[1], "caps") == 0)
		sound = plan_caps(argv + 2);
	else
		return USAGE_STATUS;
	if (!sound)
		printf("%u\n%s\n%s", problem.line, problem.reason,
		       problem.file ? problem.file : "");
	return !sound;
}
