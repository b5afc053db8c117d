// SPDX-License-Identifier: BSD-3-Clause
#include "caps.h"

#include "../context-manager/entitlement.h"
#include "../module/memory.h"
#include "../package-manager/protection.h"

static const char *json_bool(bool value)
{
	return value ? "true" : "false";
}

static bool read_given(struct source *source, const char *path)
{
	return source_read_up_to(source, path, SOURCE_SIZE_MAX) &&
	       (source->text || refuse(source, 0, "there is no such file"));
}

/* The same app, once `pm grant` has given it all that it can. */
static struct record fully_granted(struct record app)
{
	for (struct permission **link = &app.permissions; *link; link = &(*link)->next) {
		struct permission *copy = allocate(sizeof(*copy));

		*copy = **link;
		copy->granted |= copy->protection == PROTECTION_DANGEROUS;
		*link = copy;
	}
	return app;
}

static void print_rights(const struct record *app, const struct component *component,
			 const struct system_service *table)
{
	const char *separator = "";

	for (const struct system_service *service = table; service; service = service->next) {
		uint32_t rights = rights_to_system_service(app, component, service);

		if (!rights)
			continue;
		printf("%s\"%s\": [", separator, service->name);
		for (unsigned int bit = 0; rights; bit++, rights >>= 1)
			if (rights & 1)
				printf("\"%s\"%s", service->rights[bit].name,
				       rights > 1 ? ", " : "");
		putchar(']');
		separator = ", ";
	}
}

static void print_component(const struct record *app, const struct record *granted,
			    const struct component *component, const struct system_service *table)
{
	const char *separator = "", *mark = component->uses;

	printf("{\"name\": \"%s\", \"kind\": \"%s\", \"process\": \"%s\", \"process_number\": %u, "
	       "\"isolated\": %s, \"permissions\": [",
	       component->name, component->kind, component->process, component->process_number,
	       json_bool(component->isolated));
	for (const struct permission *it = app->permissions; it; it = it->next) {
		if (*mark++ == '1') {
			printf("%s\"%s\"", separator, it->name);
			separator = ", ";
		}
	}
	fputs("], \"rights_at_install\": {", stdout);
	print_rights(app, component, table);
	fputs("}, \"rights\": {", stdout);
	print_rights(granted, component, table);
	printf("}}%s", component->next ? ", " : "");
}

static void print_plan(const struct record *app, const struct system_service *table)
{
	struct record granted = fully_granted(*app);

	printf("{\"package\": \"%s\", \"permissions\": [", app->package);
	for (const struct permission *it = app->permissions; it; it = it->next)
		printf("{\"name\": \"%s\", \"protection\": \"%s\", \"granted_at_install\": %s}%s",
		       it->name, protection_names[it->protection], json_bool(it->granted),
		       it->next ? ", " : "");
	fputs("], \"components\": [", stdout);
	for (const struct component *it = app->components; it; it = it->next)
		print_component(app, &granted, it, table);
	puts("]}");
}

bool plan_caps(char **operands)
{
	const char *overlay_path = operands[1], *package = operands[2];
	struct source source, overlay = {0}, list;
	struct system_service *table;
	struct manifest manifest;

	if (!read_given(&source, operands[0]) ||
	    (*overlay_path && !read_given(&overlay, overlay_path)) ||
	    !manifest_merge(&manifest, &source, &overlay, *package ? package : NULL) ||
	    !read_given(&list, operands[3]) || !table_read(operands[4], &table))
		return false;

	struct record app = {.package = manifest.package,
			     .permissions = manifest.permissions,
			     .definitions = manifest.definitions,
			     .components = manifest.components};

	if (!decide_permissions(&app, &list, strcmp(operands[5], PLATFORM_SEINFO) == 0))
		return false;
	print_plan(&app, table);
	return true;
}
