// SPDX-License-Identifier: BSD-3-Clause
#include "serve.h"

#include "../module/memory.h"
#include "../service/channel.h"
#include "change.h"
#include "data.h"
#include "report.h"
#include "uids.h"

#define REQUESTS_AT_ONCE 64

static bool label(uid_t uid, const char *path)
{
	if (!change_lock())
		return false;

	const char *package = uid_owner(uid);
	struct file_line *lines;
	struct record app;

	if (!package)
		return decline("uid %u is not an app's", uid);
	return record_find(&app, package, "") &&
	       data_read_contexts(format_text(APPS_FOLDER "/%s", package), &lines) &&
	       data_label_new(&app, lines, path);
}

static bool handle(struct request *request)
{
	if (request->count == 2 && strcmp(request->words[0], "label") == 0)
		return label(request->uid, request->words[1]);
	return decline("the installer has no such request");
}

bool serve(void)
{
	static const struct service installer = {INSTALLER_SOCKET, 0666, REQUESTS_AT_ONCE, handle};
	const char **packages = change_lock() ? installed_packages() : NULL;

	if (!packages)
		return false;
	for (; *packages; packages++)
		if (!change_restore_module(*packages))
			warn_of_problem(*packages);
	store_unlock();
	return channel_serve(&installer);
}
