// SPDX-License-Identifier: BSD-3-Clause
#include "change.h"

#include <fcntl.h>
#include <signal.h>
#include <unistd.h>

#include "../module/memory.h"
#include "data.h"
#include "loader.h"
#include "tree.h"
#include "uids.h"

static const char *folder_of(const char *package)
{
	return format_text(APPS_FOLDER "/%s", package);
}

static bool flush(void)
{
	int folder = open(APPS_FOLDER, O_RDONLY | O_CLOEXEC);
	bool flushed = syncfs(folder) == 0 || cannot("flush", APPS_FOLDER);

	close(folder);
	return flushed;
}

static bool move_if_present(const char *from, const char *to)
{
	return rename(from, to) == 0 || errno == ENOENT || cannot("rename", from);
}

void warn_of_problem(const char *package)
{
	fprintf(stderr, "pm: warning: %s: %s\n", package, problem_text());
}

bool change_begin(const char *package, unsigned int uid)
{
	sigset_t all;

	/* From here only SIGKILL or a power cut leaves the settling to the next command. */
	sigfillset(&all);
	sigprocmask(SIG_BLOCK, &all, NULL);
	return (symlink(format_text("%s %u", package, uid), STORE_PENDING) == 0 ||
		cannot("write", STORE_PENDING)) &&
	       flush();
}

bool change_commit(const char *package)
{
	return flush() && move_if_present(folder_of(package), STORE_OLD) &&
	       move_if_present(STORE_NEW, folder_of(package)) && flush();
}

bool change_restore_module(const char *package)
{
	struct source image;

	return source_read(&image, folder_of(package), MODULE_IMAGE_NAME) &&
	       (image.text ? loader_add(&image) : loader_remove(package, false));
}

static bool finish_update(const char *package)
{
	struct file_line *lines, *old_lines;
	struct record app;

	return record_find(&app, package, "") && data_read_contexts(folder_of(package), &lines) &&
	       data_read_contexts(STORE_OLD, &old_lines) && data_relabel(&app, lines, old_lines) &&
	       data_create(&app, lines);
}

/* The data goes before the module whose types it has, and before its uid can be another app's. */
static bool erase(const char *package, unsigned int uid)
{
	return data_remove(package) && loader_remove(package, false) && uid_release(uid);
}

static bool bring_into_line(const char *package, unsigned int uid, bool in_line)
{
	if (!exists(folder_of(package)))
		return erase(package, uid);
	return (in_line || change_restore_module(package)) &&
	       (!exists(STORE_OLD) || finish_update(package));
}

bool change_settle(bool in_line)
{
	char *rest = link_text(STORE_PENDING);
	const char *package = strsep(&rest, " ");
	unsigned int uid;

	if (!package)
		return true;
	if (!rest || !is_package_name(package) || !parse_number(rest, &uid))
		return decline(STORE_PENDING " names no app; remove it");
	if (exists(STORE_NEW) &&
	    !(move_if_present(STORE_OLD, folder_of(package)) && remove_tree(STORE_NEW)))
		return false;
	/* One app's trouble must not keep the others from being installed or started. */
	if (!bring_into_line(package, uid, in_line))
		warn_of_problem(package);
	return remove_tree(STORE_OLD) && flush() &&
	       (unlink(STORE_PENDING) == 0 || cannot("remove", STORE_PENDING));
}

bool change_lock(void)
{
	return store_lock_to_change() && change_settle(false);
}
