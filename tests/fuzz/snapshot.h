/* SPDX-License-Identifier: BSD-3-Clause */
/* Puts memory back as it was, in a time that depends on how much of it has changed. */
#ifndef FUZZ_SNAPSHOT_H
#define FUZZ_SNAPSHOT_H

#include <stddef.h>

void snapshot_start(void);
/* Whole pages, as they are now. */
void snapshot_keep(void *start, size_t size);
void snapshot_restore(void);

#endif
