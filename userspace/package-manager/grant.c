// SPDX-License-Identifier: BSD-3-Clause
#include "grant.h"

#include <fcntl.h>
#include <unistd.h>

#include <keel/services.h>

#include "../module/memory.h"
#include "report.h"
#include "store.h"

static bool report(enum keel_manager_code code, unsigned int uid)
{
	struct keel_parcel request = {0};
	struct keel_binder *binder;
	int error = keel_open(NULL, &binder);

	keel_put_u32(&request, uid);
	if (!error)
		error = keel_call(binder, KEEL_MANAGER, code, &request, NULL);
	keel_parcel_free(&request);
	keel_close(binder);
	/* An app can be stopped and removed on a system that has no manager. */
	return !error || (code == KEEL_REPORT_STOP && (error == -EPIPE || error == -ENODEV)) ||
	       decline("the context manager did not take the report, so running processes may keep "
		       "their old rights until `pm stop`: %s",
		       keel_strerror(error));
}

bool report_stop(unsigned int uid)
{
	return report(KEEL_REPORT_STOP, uid);
}

static bool check_defined_elsewhere(const char *name)
{
	const char **packages = installed_packages();
	struct record app;

	for (; packages && *packages; packages++) {
		if (!record_find(&app, *packages, NULL))
			return false;

		const struct permission *definition = find_permission(app.definitions, name);

		if (definition && definition->protection == PROTECTION_DANGEROUS)
			return true;
	}
	return packages && decline("neither the system nor an installed app defines %s as "
				   "dangerous; install the app that does",
				   name);
}

static bool may_change(const struct permission *permission, bool granted)
{
	if (!is_granted_at_run_time(permission))
		return decline("%s is a %s permission, decided at install; only a dangerous one is "
			       "granted or revoked",
			       permission->name, protection_names[permission->protection]);
	return !granted || permission->protection == PROTECTION_DANGEROUS ||
	       check_defined_elsewhere(permission->name);
}

/* The context manager takes no lock, so it must find the old record or the new one. */
static bool rewrite_record(const struct record *app)
{
	const char *path = format_text(APPS_FOLDER "/%s/" RECORD_NAME, app->package);
	const char *draft = format_text("%s.new", path);
	int descriptor = open(draft, O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, 0600);
	FILE *file = descriptor < 0 ? NULL : fdopen(descriptor, "w");

	if (!file)
		return cannot("create", draft);
	record_write(app, file);

	bool written = (fflush(file) == 0 && !ferror(file) && fsync(descriptor) == 0 &&
			rename(draft, path) == 0 && syncfs(descriptor) == 0) ||
		       cannot("write", path);

	fclose(file);
	return written;
}

bool set_grant(const char *package, const char *name, bool granted)
{
	struct record app;

	if (!record_find(&app, package, NULL))
		return false;
	if (!strchr(name, '.'))
		name = format_text("android.permission.%s", name);

	struct permission *permission = find_permission(app.permissions, name);

	if (!permission)
		return decline("%s does not ask for %.200s; see `pm show %s`", package, name,
			       package);
	if (!may_change(permission, granted))
		return false;
	permission->granted = granted;
	return rewrite_record(&app) && report(KEEL_REPORT_GRANTS, app.uid);
}
