// SPDX-License-Identifier: BSD-3-Clause
#include "tree.h"

#include <dirent.h>
#include <fcntl.h>
#include <limits.h>
#include <sys/stat.h>
#include <unistd.h>

#include "../module/memory.h"
#include "record.h"

struct walk {
	struct level {
		DIR *listing;
		char *name; /* where its entries' names go in `path` */
	} levels[PATH_DEPTH_MAX];
	unsigned int depth;
	char path[PATH_DEPTH_MAX * (NAME_MAX + 1) + 1];
};

static bool descend(struct walk *walk, int folder, const char *name, char *path_end)
{
	int file = openat(folder, name, O_RDONLY | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC);
	DIR *listing = file < 0 ? NULL : fdopendir(file);

	if (!listing)
		return cannot("list", name);
	if (walk->depth)
		*path_end++ = '/';
	walk->levels[walk->depth++] = (struct level){listing, path_end};
	return true;
}

static bool is_folder(DIR *listing, const struct dirent *item)
{
	struct stat status;

	if (item->d_type != DT_UNKNOWN)
		return item->d_type == DT_DIR;
	return fstatat(dirfd(listing), item->d_name, &status, AT_SYMLINK_NOFOLLOW) == 0 &&
	       S_ISDIR(status.st_mode);
}

static bool step(struct walk *walk, bool (*visit)(const struct entry *, void *), void *data)
{
	struct level *level = &walk->levels[walk->depth - 1];
	const struct dirent *item = readdir(level->listing);
	struct entry entry = {.top = dirfd(walk->levels[0].listing), .path = walk->path};

	if (!item) {
		closedir(level->listing);
		if (--walk->depth == 0)
			return true;
		level->name[-1] = '\0';
		level--;
		entry.is_folder = true;
	} else if (strcmp(item->d_name, ".") == 0 || strcmp(item->d_name, "..") == 0) {
		return true;
	} else {
		char *end = stpcpy(level->name, item->d_name);

		entry.is_folder = is_folder(level->listing, item);
		if (entry.is_folder && walk->depth < PATH_DEPTH_MAX)
			return descend(walk, dirfd(level->listing), level->name, end);
	}
	entry.folder = dirfd(level->listing);
	entry.name = level->name;
	return visit(&entry, data);
}

bool walk_tree(const char *top, bool (*visit)(const struct entry *entry, void *data), void *data)
{
	struct walk walk = {0};
	bool going = descend(&walk, AT_FDCWD, top, walk.path);

	while (going && walk.depth)
		going = step(&walk, visit, data);
	while (walk.depth)
		closedir(walk.levels[--walk.depth].listing);
	return going;
}

/* What lies too deep for one walk is moved to the top, for the next. */
static bool remove_entry(const struct entry *entry, void *data)
{
	unsigned long *moved = data;

	if (unlinkat(entry->folder, entry->name, entry->is_folder ? AT_REMOVEDIR : 0) == 0)
		return true;
	while (errno == ENOTEMPTY || errno == ENOTDIR)
		if (renameat(entry->folder, entry->name, entry->top,
			     format_text(".%lu", ++*moved)) == 0)
			return true;
	return cannot("remove", entry->path);
}

bool remove_tree(const char *top)
{
	unsigned long moved = 0;

	while (rmdir(top) != 0 && errno != ENOENT) {
		if (errno != ENOTEMPTY)
			return cannot("remove", top);
		if (!walk_tree(top, remove_entry, &moved))
			return false;
	}
	return true;
}

static int create(const char *path, mode_t mode)
{
	int flags = O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC;
	int file = open(path, flags, mode);

	if (file >= 0 || errno != ENOENT)
		return file;
	for (const char *slash = strchr(path + 1, '/'); slash; slash = strchr(slash + 1, '/')) {
		const char *folder = copy_text(path, (size_t)(slash - path));

		if (mkdir(folder, 0755) != 0 && errno != EEXIST)
			return -1;
	}
	return open(path, flags, mode);
}

bool write_file(const char *path, const void *bytes, size_t size, mode_t mode)
{
	int file = create(path, mode);
	ssize_t written = 0;

	if (file < 0)
		return cannot("create", path);
	for (size_t done = 0; done < size && written >= 0; done += (size_t)written)
		written = write(file, (const char *)bytes + done, size - done);
	return (close(file) == 0 && written >= 0) || cannot("write", path);
}
