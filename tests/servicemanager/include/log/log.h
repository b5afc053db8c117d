/* SPDX-License-Identifier: BSD-3-Clause */
/* Android's log, on standard error, and a word of its C library's. */
#include <stdio.h>

#define __unused __attribute__((unused))

#define ALOGE(...) fprintf(stderr, __VA_ARGS__)
#define ALOGI ALOGE
#define android_errorWriteLog(tag, text) ALOGE("%s\n", text)
