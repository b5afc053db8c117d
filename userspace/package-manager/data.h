/* SPDX-License-Identifier: BSD-3-Clause */
/* An app's folder of data, and the labels in it. */
#ifndef KEEL_DATA_H
#define KEEL_DATA_H

#include "../module/file_contexts.h"
#include "record.h"

/* The file_contexts of the app that is unpacked in `folder`; none if it has no module. */
bool data_read_contexts(const char *folder, struct file_line **lines);

/* Makes what is missing: the folder itself, and each one that a plain -d line names. */
bool data_create(const struct record *app, const struct file_line *lines);
/* After an update from `old_lines`. */
bool data_relabel(const struct record *app, const struct file_line *lines,
		  const struct file_line *old_lines);
/* At a running app's request. `path` is absolute. */
bool data_label_new(const struct record *app, const struct file_line *lines, const char *path);
bool data_remove(const char *package);

#endif
