// SPDX-License-Identifier: BSD-3-Clause
#include "report.h"

#include <dirent.h>
#include <stdlib.h>

#include "../module/memory.h"

#define REPORT_HEAD "{\"version\": 1, "

static int is_app(const struct dirent *entry)
{
	return is_package_name(entry->d_name);
}

const char **installed_packages(void)
{
	struct dirent **entries;
	int count = scandir(APPS_FOLDER, &entries, is_app, alphasort);

	if (count < 0) {
		(void)cannot("list", APPS_FOLDER);
		return NULL;
	}

	const char **packages = allocate(((size_t)count + 1) * sizeof(char *));

	for (int i = 0; i < count; i++) {
		packages[i] = format_text("%s", entries[i]->d_name);
		free(entries[i]);
	}
	free(entries);
	return packages;
}

static void print_summary(const struct record *app)
{
	printf("%s  version %u  uid %u  seinfo %s%s%s\n", app->package, app->version, app->uid,
	       app->seinfo, app->module_seinfo ? "  with a module" : "",
	       app->development_key ? "  (development key)" : "");
}

bool report_list(bool json)
{
	const char **packages = installed_packages();
	struct record app;

	if (!packages)
		return false;
	fputs(json ? REPORT_HEAD "\"apps\": [" : "", stdout);
	for (size_t i = 0; packages[i]; i++) {
		if (!record_find(&app, packages[i], json ? NULL : ""))
			return false;
		if (json) {
			fputs(i ? ", " : "", stdout);
			record_write_json(&app, stdout);
		} else {
			print_summary(&app);
		}
	}
	fputs(json ? "]}\n" : "", stdout);
	return true;
}

void report_app(const struct record *app, bool json)
{
	if (json) {
		fputs(REPORT_HEAD "\"app\": ", stdout);
		record_write_json(app, stdout);
		fputs("}\n", stdout);
		return;
	}
	print_summary(app);
	printf("  signer      %s\n", app->signer);
	printf("  data        u:object_r:%s:%s\n", app->data_type, app->data_level);
	for (const struct permission *it = app->permissions; it; it = it->next)
		printf("  permission  %s  %s, %s\n", it->name, protection_names[it->protection],
		       it->granted ? "granted" : "not granted");
	for (const struct component *it = app->components; it; it = it->next)
		printf("  %-10s  %s  %s\n", it->kind, it->name, it->context);
}
