/* SPDX-License-Identifier: BSD-3-Clause */
/* A .kapp file. docs/apps.md has the format. Every number in it is a little-endian 32-bit one. */
#ifndef KEEL_PACKAGE_H
#define KEEL_PACKAGE_H

#include <stdint.h>

#include "plan.h"

#define PACKAGE_SIZE_MAX ((size_t)256 * 1024 * 1024)
#define PACKAGE_FILES_MAX 16384

struct packed_file {
	const char *path;
	const unsigned char *bytes;
	size_t size;
	bool executable;
};

struct package {
	struct source source;
	struct certificate certificate;
	bool development_key;
	size_t signed_size; /* the signature is all that follows */
	struct packed_file *files;
	unsigned int file_count;
};

/* Takes a private copy of the file, which its owner could otherwise change once it was verified. */
bool package_read(struct package *package, const char *path);
/* Checks the structure of package->source. The signature is signature.h's. */
bool package_parse(struct package *package);

const struct packed_file *package_find(const struct package *package, const char *path);
/* A copy of one file, absent if the package has none. */
bool package_source(const struct package *package, const char *path, struct source *source);

#endif
