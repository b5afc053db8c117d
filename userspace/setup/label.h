/* SPDX-License-Identifier: BSD-3-Clause */
#ifndef SETUP_LABEL_H
#define SETUP_LABEL_H

/* Labels the files that a file_contexts lists, or exits with the reason. */
void label_files(const char *file_contexts);

#endif
