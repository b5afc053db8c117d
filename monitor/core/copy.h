/* SPDX-License-Identifier: BSD-3-Clause */
/* The kernel's buffers. Both fail unless all of the buffer is ordinary data, and at most 8 KiB. */
#ifndef CORE_COPY_H
#define CORE_COPY_H

#include "base.h"

MUST_USE bool copy_from_kernel(void *to, phys_t from, uint64_t size);
MUST_USE bool copy_to_kernel(phys_t to, const void *from, uint64_t size);

#endif
