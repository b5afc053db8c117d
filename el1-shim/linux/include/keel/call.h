/* SPDX-License-Identifier: GPL-2.0-only */
/* The kernel's way into the monitor. */
#ifndef _KEEL_CALL_H
#define _KEEL_CALL_H

#include <linux/compiler.h>
#include <linux/types.h>

#include <asm/barrier.h>
#include <keel/abi.h>
#include <keel/compat.h>

struct keel_reply {
	unsigned long status;
	u64 value;
};

/* The monitor writes these; the kernel can only read them. */
extern const struct keel_log keel_log;
extern struct keel_policy keel_policy; /* not const, so that it is read again after a call */

#include <asm/keel/call.h>

/* A count that the monitor raises after writing what it counts. Two halves may be read apart. */
static inline u64 keel_read_count(const u64 *count)
{
	u64 value;

	do {
		value = READ_ONCE(*count);
		smp_rmb();
	} while (BITS_PER_LONG == 32 && value != READ_ONCE(*count));
	return value;
}

const char *keel_status_name(unsigned long status);
const char *keel_status_meaning(unsigned long status);

/* For a request whose caller cannot be told: kills the current process. */
void keel_refused(unsigned long status);

#endif
