// SPDX-License-Identifier: BSD-3-Clause
#include "package.h"

#include <endian.h>
#include <stdlib.h>

#include "../module/memory.h"

#define MAGIC "KAPP"
#define VERSION 1
#define DEVELOPMENT_KEY 1U
#define EXECUTABLE 1U

struct cursor {
	const struct source *source;
	size_t at;
};

static bool take(struct cursor *cursor, size_t size, const unsigned char **bytes)
{
	if (size > cursor->source->size - cursor->at)
		return refuse(cursor->source, 0, "the package is cut short; copy or pack it again");
	*bytes = (const unsigned char *)cursor->source->text + cursor->at;
	cursor->at += size;
	return true;
}

static bool take_number(struct cursor *cursor, uint32_t *number)
{
	const unsigned char *bytes;

	if (!take(cursor, sizeof(*number), &bytes))
		return false;
	memcpy(number, bytes, sizeof(*number));
	*number = le32toh(*number);
	return true;
}

static bool take_sized(struct cursor *cursor, const unsigned char **bytes, size_t *size)
{
	uint32_t number = 0;
	bool taken = take_number(cursor, &number) && take(cursor, number, bytes);

	*size = number;
	return taken;
}

static bool take_flag(struct cursor *cursor, uint32_t known, bool *flag)
{
	uint32_t flags;

	if (!take_number(cursor, &flags))
		return false;
	*flag = flags & known;
	return !(flags & ~known) ||
	       refuse(cursor->source, 0, "the package has unknown flags, %#x", flags);
}

/* Paths ascend, so none is there twice. Names at the top with a dot first are the installer's. */
static bool take_file(struct cursor *cursor, struct packed_file *file, const char *previous)
{
	const unsigned char *path;
	size_t length;

	if (!take_flag(cursor, EXECUTABLE, &file->executable) ||
	    !take_sized(cursor, &path, &length) || !take_sized(cursor, &file->bytes, &file->size))
		return false;
	file->path = copy_text((const char *)path, length);
	return (strlen(file->path) == length && is_plain_path(file->path) && *file->path != '.' &&
		strcmp(previous, file->path) < 0) ||
	       refuse(cursor->source, 0,
		      "the path '%.100s' is hidden, repeated, out of order or not inside the "
		      "package",
		      file->path);
}

bool package_parse(struct package *package)
{
	const struct source *source = &package->source;
	struct cursor cursor = {source, strlen(MAGIC)};
	uint32_t version, count;

	if (source->size < cursor.at || memcmp(source->text, MAGIC, cursor.at) != 0)
		return refuse(source, 0,
			      "this is not an app's package; make one with `keel app pack`");
	if (!take_number(&cursor, &version))
		return false;
	if (version != VERSION)
		return refuse(source, 0, "the package's format has version %u, and pm reads %d",
			      version, VERSION);
	if (!take_flag(&cursor, DEVELOPMENT_KEY, &package->development_key) ||
	    !take_sized(&cursor, &package->certificate.bytes, &package->certificate.size) ||
	    !take_number(&cursor, &count))
		return false;
	if (count > PACKAGE_FILES_MAX)
		return refuse(source, 0, "more files than the limit of %d", PACKAGE_FILES_MAX);
	package->files = allocate(count * sizeof(*package->files));
	package->file_count = count;
	for (unsigned int i = 0; i < count; i++)
		if (!take_file(&cursor, &package->files[i], i ? package->files[i - 1].path : ""))
			return false;
	package->signed_size = cursor.at;
	return true;
}

bool package_read(struct package *package, const char *path)
{
	*package = (struct package){0};
	return source_read_up_to(&package->source, path, PACKAGE_SIZE_MAX) &&
	       (package->source.text || refuse(&package->source, 0, "there is no such file")) &&
	       package_parse(package);
}

static int compare_path(const void *path, const void *file)
{
	return strcmp(path, ((const struct packed_file *)file)->path);
}

const struct packed_file *package_find(const struct package *package, const char *path)
{
	return bsearch(path, package->files, package->file_count, sizeof(*package->files),
		       compare_path);
}

bool package_source(const struct package *package, const char *path, struct source *source)
{
	const struct packed_file *file = package_find(package, path);

	return source_copy(source, path, file ? file->bytes : NULL, file ? file->size : 0);
}
