/* SPDX-License-Identifier: BSD-3-Clause */
/* Trees of files. An app may have shaped them, so no symbolic link is followed. */
#ifndef KEEL_TREE_H
#define KEEL_TREE_H

#include <stdbool.h>
#include <stddef.h>
#include <sys/types.h>

struct entry {
	int top, folder; /* open: the tree's top, and the folder that holds this entry */
	const char *name;
	const char *path; /* from the top */
	bool is_folder;
};

/* Visits what is below `top`, a folder after its content, down to PATH_DEPTH_MAX. */
bool walk_tree(const char *top, bool (*visit)(const struct entry *entry, void *data), void *data);
/* Of any depth. An absent tree is not a problem. */
bool remove_tree(const char *top);
/* Makes a new file, and the folders above it. */
bool write_file(const char *path, const void *bytes, size_t size, mode_t mode);

#endif
