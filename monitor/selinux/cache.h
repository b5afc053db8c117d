/* SPDX-License-Identifier: BSD-3-Clause */
/* The published cache of answers. Both need the lock; the kernel reads it with none. */
#ifndef SELINUX_CACHE_H
#define SELINUX_CACHE_H

#include "base.h"

void cache_put(uint64_t question, const struct keel_answer *answer);
void cache_clear(void);

#endif
