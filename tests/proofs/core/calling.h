/* SPDX-License-Identifier: BSD-3-Clause */
/* A call through the real dispatcher, with a stand-in for the log that core/refuse justifies. */
#ifndef CALLING_H
#define CALLING_H

#include "monitor.h"
#include "proof.h"

/* All that 48 bits can address, or with 32-bit pointers as much as CBMC can index. */
#ifdef HOST_ARMV7
#define FRAMES_MAX BIT(20)
#else
#define FRAMES_MAX BIT(36)
#endif

extern struct cpu caller;
extern unsigned int refusals;

/* Also proves that the call is logged once if it is refused, and otherwise not at all. */
struct reply make_call(enum keel_call number, uint64_t a, uint64_t b, uint64_t c);

/* CBMC spells out each bit of an array whose size it knows, so this one's is only assumed. */
static inline uint64_t *any_words(size_t count)
{
	size_t size = ANY(size_t);

	ASSUME((size | count) == (size & count)); /* it would see through == */
	return __CPROVER_allocate(size * sizeof(uint64_t), false);
}

#endif
