// SPDX-License-Identifier: BSD-3-Clause
#include "component.h"

#include <fcntl.h>
#include <grp.h>
#include <sys/prctl.h>
#include <sys/stat.h>
#include <unistd.h>

#include "../module/memory.h"

#define PRIVATE_FILES 077

bool become_user(uid_t uid, const gid_t *group)
{
	return (setgroups(group ? 1 : 0, group) == 0 && setresgid(uid, uid, uid) == 0 &&
		setresuid(uid, uid, uid) == 0) ||
	       cannot("become", "the app's user");
}

/* An isolated domain could not open its own program, so it is entered by the exec. */
static bool enter_context(const struct component *component)
{
	const char *context = component->context;
	int file = open(component->isolated ? "/proc/self/attr/exec" : "/proc/self/attr/current",
			O_WRONLY | O_CLOEXEC);

	if (file < 0 || write(file, context, strlen(context)) < 0)
		return decline("the policy does not let a component enter %s: %s", context,
			       strerror(errno));
	close(file);
	return true;
}

bool become_component(const struct record *app, const struct component *component)
{
	gid_t process = PROCESS_GROUP_FIRST + component->process_number;

	umask(PRIVATE_FILES);
	if (setsid() < 0 || prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) != 0)
		return cannot("detach", "the process");
	return become_user(app->uid + (component->isolated ? ISOLATED_UID_OFFSET : 0), &process) &&
	       enter_context(component);
}

bool run_component(const struct record *app, const struct component *component, char **arguments)
{
	const char *home = component->isolated ? "/" : format_text(DATA_FOLDER "/%s", app->package);
	char *environment[] = {
		"PATH=/usr/local/bin:/usr/bin:/bin",
		format_text("HOME=%s", home),
		format_text("KEEL_PACKAGE=%s", app->package),
		format_text("KEEL_COMPONENT=%s", component->name),
		format_text("KEEL_PROCESS=%s", component->process),
		NULL,
	};

	if (chdir(home) != 0)
		return cannot("enter", home);
	arguments[0] = format_text(APPS_FOLDER "/%s/%s", app->package, component->program);
	execve(arguments[0], arguments, environment);
	return cannot("run", arguments[0]);
}
