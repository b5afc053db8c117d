/* SPDX-License-Identifier: BSD-3-Clause */
/*
 * Privilege levels inside one program. Tag with __attribute__((trellis_level(n))) and build with
 * `keel cc`. docs/trellis.md is the manual.
 */
#ifndef TRELLIS_H
#define TRELLIS_H

#include <stddef.h>

#ifndef __TRELLIS__
#include <stdlib.h>
#include <string.h>
#endif

#define TRELLIS_EXIT_REFUSED 77	     /* the default trellis_exit_wrapper's status */
#define TRELLIS_EXIT_CANNOT_START 78 /* no Keel, or damaged metadata */

#ifdef __cplusplus
extern "C" {
#endif

/*
 * A program may define these two.
 *
 * The first is called, with errno set and the level unchanged, when a call upward is refused. It
 * may exit or longjmp. If it returns, the process ends.
 * The second gives the credential for a level, or NULL to have the user asked.
 */
void trellis_exit_wrapper(int level);
const char *trellis_credential(int level);

#ifdef __TRELLIS__

int trellis_current_level(void);

/*
 * Moves this thread to a level, on the stack that it is on. Returns 0, or -1 with errno EACCES
 * (refused), EINVAL (no such level) or EBUSY (that level cannot see this stack).
 */
int trellis_switch(int level);

/* Why this thread was last refused, in words. */
const char *trellis_refusal(void);

/* Ends the process's leases, so that the next rise needs a credential. */
void trellis_logout(void);

/* From the heap of the current level, or of a level below it (else NULL, with errno EACCES). */
void *trellis_malloc(size_t size);
void *trellis_malloc_at(int level, size_t size);

/* Both also take what malloc gave. A block keeps its level. */
void *trellis_realloc(void *block, size_t size);
void trellis_free(void *block);

/* Releases a copy to a lower level, in that level's heap. The report lists every caller. */
void *trellis_declassify(int level, const void *data, size_t size);

#else /* -fno-trellis, or another compiler: one level, and no protection */

#define trellis_malloc malloc
#define trellis_realloc realloc
#define trellis_free free

static __inline__ int trellis_current_level(void)
{
	return 0;
}

static __inline__ int trellis_switch(int level)
{
	(void)level;
	return 0;
}

static __inline__ const char *trellis_refusal(void)
{
	return "";
}

static __inline__ void trellis_logout(void)
{
}

static __inline__ void *trellis_malloc_at(int level, size_t size)
{
	(void)level;
	return malloc(size);
}

static __inline__ void *trellis_declassify(int level, const void *data, size_t size)
{
	void *copy = trellis_malloc_at(level, size);

	return copy ? memcpy(copy, data, size) : copy;
}

#endif

#ifdef __cplusplus
}
#endif

#endif
