/* SPDX-License-Identifier: BSD-3-Clause */
/* Memory that lasts as long as one request. Running out of it ends the program. */
#ifndef KEEL_MEMORY_H
#define KEEL_MEMORY_H

#include <stddef.h>

void *allocate_raw(size_t size);
void *allocate(size_t size); /* zeroed */
char *copy_text(const char *text, size_t length);
__attribute__((format(printf, 1, 2))) char *format_text(const char *format, ...);
void release_memory(void);

#endif
