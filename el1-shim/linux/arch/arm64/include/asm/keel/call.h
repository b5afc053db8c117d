/* SPDX-License-Identifier: GPL-2.0-only */
/* The instruction that enters the monitor. Include <keel/call.h>. */
#ifndef __ASM_KEEL_CALL_H
#define __ASM_KEEL_CALL_H

#include <asm/alternative.h>
#include <asm/cpufeature.h>

/* A call is a branch to the gate, which becomes an HVC at boot if the monitor is at EL2. */
static __always_inline struct keel_reply keel_call(enum keel_call number, u64 a, u64 b, u64 c)
{
	register u64 x0 asm("x0") = number;
	register u64 x1 asm("x1") = a;
	register u64 x2 asm("x2") = b;
	register u64 x3 asm("x3") = c;

	asm volatile(ALTERNATIVE_CB("bl keel_gate", ARM64_ALWAYS_SYSTEM, keel_patch_call)
		     : "+r"(x0), "+r"(x1), "+r"(x2), "+r"(x3)
		     :
		     : "x4", "x5", "x6", "x7", "x8", "x9", "x10", "x11", "x12", "x13", "x14", "x15",
		       "x16", "x17", "x30", "cc", "memory");
	return (struct keel_reply){x0, x1};
}

void keel_patch_call(struct alt_instr *alt, __le32 *original, __le32 *updated, int count);

#endif
