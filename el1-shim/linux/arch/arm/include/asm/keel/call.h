/* SPDX-License-Identifier: GPL-2.0-only */
/* The instruction that enters the monitor. Include <keel/call.h>. */
#ifndef __ASM_KEEL_CALL_H
#define __ASM_KEEL_CALL_H

#define KEEL_CALL_CLOBBERS "r7", "r8", "r9", "r10", "ip", "lr", "cc", "memory"

/* The two commonest calls take a 32-bit first argument and no third, and return no value. */
static __always_inline struct keel_reply keel_call(enum keel_call number, u64 a, u64 b, u64 c)
{
	bool brief = __builtin_constant_p(number) &&
		     (number == KEEL_CALL_SET_ENTRY || number == KEEL_CALL_SWITCH_SPACE);
	register u32 r0 asm("r0") = number;
	register u32 r1 asm("r1") = a;
	register u64 r2 asm("r2") = b;

	if (brief) {
		asm volatile("bl keel_gate" : "+r"(r0), "+r"(r1), "+r"(r2) : : KEEL_CALL_CLOBBERS);
	} else {
		register u64 r4 asm("r4") = c;
		register u32 r6 asm("r6") = a >> 32;

		asm volatile("bl keel_gate"
			     : "+r"(r0), "+r"(r1), "+r"(r2)
			     : "r"(r4), "r"(r6)
			     : KEEL_CALL_CLOBBERS);
	}
	return (struct keel_reply){r0, r2};
}

#endif
