/* SPDX-License-Identifier: BSD-3-Clause */
/* string.c. A bare-metal compiler comes with no C library. */
#ifndef LIBC_STRING_H
#define LIBC_STRING_H

#include <stddef.h>

void *memmove(void *to, const void *from, size_t size);
void *memcpy(void *to, const void *from, size_t size);
void *memset(void *to, int byte, size_t size);
int memcmp(const void *left, const void *right, size_t size);
void *memchr(const void *bytes, int wanted, size_t size);
size_t strnlen(const char *text, size_t limit);
size_t strlen(const char *text);
int strcmp(const char *left, const char *right);
char *strrchr(const char *text, int wanted);
char *strchr(const char *text, int wanted); /* libfdt names it in code that is not linked */

#endif
