// SPDX-License-Identifier: BSD-3-Clause
/*
 * Any component can rename a folder that they all share, and so move a file that is closed to it
 * to a path that file_contexts leaves open. So a path alone never takes a module's type off a file.
 */
#include "data.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <sys/xattr.h>
#include <unistd.h>

#include "../module/memory.h"
#include "store.h"
#include "tree.h"

#define LABEL "security.selinux"
#define CONTEXT_SIZE_MAX 512

struct labeller {
	const struct record *app;
	const struct file_line *lines, *old_lines;
};

/* Held open, so that what is judged is what is labelled. */
struct file {
	int descriptor;
	const char *path;
	char link[sizeof("/proc/self/fd/2147483647")]; /* the way to an O_PATH file's attributes */
	struct stat status;
	char context[CONTEXT_SIZE_MAX];
	const char *type;
};

static const char *folder_of(const char *package)
{
	return format_text(DATA_FOLDER "/%s", package);
}

static bool open_file(struct file *file, int folder, const char *name, const char *path)
{
	*file = (struct file){.descriptor = openat(folder, name, O_PATH | O_NOFOLLOW | O_CLOEXEC),
			      .path = path};
	snprintf(file->link, sizeof(file->link), "/proc/self/fd/%d", file->descriptor);
	if (file->descriptor < 0 || fstat(file->descriptor, &file->status) != 0 ||
	    getxattr(file->link, LABEL, file->context, sizeof(file->context) - 1) < 0)
		return cannot("read the label of", path);

	char *rest = file->context;

	for (int field = 0; field < 3; field++)
		file->type = strsep(&rest, ":");
	return file->type || decline("%s has no label", path);
}

static bool set_type(const struct record *app, const char *place, const char *type,
		     const char *path)
{
	char context[CONTEXT_SIZE_MAX];

	snprintf(context, sizeof(context), "u:object_r:%s:%s", type, app->data_level);
	return setxattr(place, LABEL, context, strlen(context) + 1, 0) == 0 ||
	       decline("cannot label %s as %s: %s", path, context, strerror(errno));
}

static const char *type_for(const struct record *app, const struct file_line *lines,
			    const struct file *file)
{
	const char *type = file_contexts_lookup(lines, file->path, file->status.st_mode & S_IFMT);

	return type ? type : app->data_type;
}

bool data_read_contexts(const char *folder, struct file_line **lines)
{
	struct source source;

	*lines = NULL;
	return source_read(&source, folder, MODULE_FOLDER "/file_contexts") &&
	       (!source.text || file_contexts_parse(&source, lines));
}

static bool make_folder(const struct record *app, int folder, const char *name)
{
	if (mkdirat(folder, name, 0700) != 0 && errno != EEXIST)
		return cannot("create", name);
	return fchownat(folder, name, app->uid, app->uid, AT_SYMLINK_NOFOLLOW) == 0 ||
	       cannot("hand over", name);
}

/* A new file has the type that all components share, or else its folder's. */
static bool label_if_new(const struct labeller *labeller, const struct file *file,
			 const char **folder_type)
{
	const struct record *app = labeller->app;
	const char *inherited = *folder_type, *wanted = type_for(app, labeller->lines, file);

	*folder_type = wanted;
	if (strcmp(file->type, wanted) == 0)
		return true;
	if (strcmp(file->type, app->data_type) != 0 && strcmp(file->type, inherited) != 0)
		return decline("%s already has the type %s; only a new file can be labelled",
			       file->path, file->type);
	if (!S_ISDIR(file->status.st_mode) && file->status.st_nlink > 1)
		return decline("%s has a second name, so its path does not decide its label",
			       file->path);
	return set_type(app, file->link, wanted, file->path);
}

/* Labels each part of a plain path in turn, having made it a folder if `create` is set. */
static bool label_path(const struct labeller *labeller, const char *path, bool create)
{
	const struct record *app = labeller->app;
	const char *type = app->data_type;
	int folder = open(folder_of(app->package), O_PATH | O_CLOEXEC);
	bool going = folder >= 0 || cannot("open", folder_of(app->package));

	for (size_t start = 0, end; going && start < strlen(path); start = end + 1) {
		end = start + strcspn(path + start, "/");

		const char *so_far = copy_text(path, end), *name = so_far + start;
		struct file file = {.descriptor = -1};

		going = (!create || make_folder(app, folder, name)) &&
			open_file(&file, folder, name, so_far) &&
			label_if_new(labeller, &file, &type);
		close(folder);
		folder = file.descriptor;
	}
	close(folder);
	return going;
}

bool data_create(const struct record *app, const struct file_line *lines)
{
	const struct labeller labeller = {app, lines, NULL};
	const char *top = folder_of(app->package);

	if (!make_folder(app, AT_FDCWD, top) || !set_type(app, top, app->data_type, top))
		return false;
	for (const struct file_line *line = lines; line; line = line->next)
		if (line->kind == S_IFDIR && !line->regex && is_plain_path(line->pattern) &&
		    !label_path(&labeller, line->pattern, true))
			return false;
	return true;
}

/* A type that the new module dropped reads as `unlabeled`, which has no block's dot. */
static bool relabel(const struct entry *entry, void *data)
{
	const struct labeller *labeller = data;
	const struct record *app = labeller->app;
	struct file file;
	bool done = open_file(&file, entry->folder, entry->name, entry->path);

	if (done) {
		bool kept = strchr(file.type, '.') &&
			    strcmp(file.type, type_for(app, labeller->old_lines, &file)) != 0;

		done = set_type(app, file.link,
				kept ? file.type : type_for(app, labeller->lines, &file),
				entry->path);
	}
	close(file.descriptor);
	return done;
}

bool data_relabel(const struct record *app, const struct file_line *lines,
		  const struct file_line *old_lines)
{
	return walk_tree(folder_of(app->package), relabel,
			 &(struct labeller){app, lines, old_lines});
}

bool data_label_new(const struct record *app, const struct file_line *lines, const char *path)
{
	const char *top = format_text("%s/", folder_of(app->package));

	if (strncmp(path, top, strlen(top)) != 0 || !is_plain_path(path + strlen(top)))
		return decline("the path must lie in %s, within %d bytes and %d folders", top,
			       PATH_LENGTH_MAX, PATH_DEPTH_MAX);
	return label_path(&(struct labeller){app, lines, NULL}, path + strlen(top), false);
}

bool data_remove(const char *package)
{
	return remove_tree(folder_of(package));
}
