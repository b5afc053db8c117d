/* SPDX-License-Identifier: BSD-3-Clause */
/*
 * The gate page in el1 mode: the only kernel-executable code that writes an MMU control. It must
 * be safe when entered at any halfword, as ARM or Thumb, with any registers and any processor
 * state. It is ARM code, because an IT state can skip Thumb instructions. docs/gate-armv7.md goes
 * through it line by line.
 */
#include "macros.h"

	.macro	at offset
	.fill	(\offset - (. - gate_template)) / 4, 4, GATE_FILLER
	.endm

/* A branch to the kernel's own vector, which the monitor fills in: see gate_word.c. */
	.macro	kernel_vector number
	.inst	GATE_TO_KERNEL + \number
	.endm

/*
 * An exception just after a write to TTBR0 must not reach the kernel with that value loaded. SP is
 * hostile, so this borrows FIQ mode's registers.
 */
	.macro	checked_vector number, mode
	at	(\number * 0x80)
check_\number:
	.if	\mode != MODE_FIQ
	cpsid	f, #MODE_FIQ
	.endif
	mrc	CONTEXTIDR(r10)
	ldrd	r10, r11, [r10, #RECORD_TTBR0]
	mrrc	TTBR0(r8, r9)
	cmp	r8, r10
	cmpeq	r9, r11
	bne	park
	.if	\mode != MODE_FIQ
	cpsie	f, #\mode
	.endif
	kernel_vector \number
	.endm

	.section .rodata
	.balign	4
	.globl	gate_template
gate_template:
	.inst	GATE_FILLER
	b	check_1
	kernel_vector 2			// neither the gate nor the monitor holds an SVC
	b	check_3
	b	check_4
	.inst	GATE_FILLER
	b	check_6
	b	check_7
	checked_vector 1, MODE_UND
	checked_vector 3, MODE_ABT
	checked_vector 4, MODE_ABT
	checked_vector 6, MODE_IRQ
	checked_vector 7, MODE_FIQ

/* r0 to r7: the call. lr: where to return. */
	at	KEEL_GATE_ENTRY
	mrs	ip, cpsr
	cpsid	aif
	mrc	CONTEXTIDR(r10)
	ldrd	r8, r9, [r10, #RECORD_MONITOR_TTBR0]
	mcrr	TTBR0(r8, r9)
	cpsid	aif, #MODE_SVC			// again: the first may have been jumped over
	setend	le
	isb
	mrc	CONTEXTIDR(r10)			// nothing from before the write is trusted
	mrrc	TTBR0(r8, r9)
	cmp	r9, #MONITOR_TTBR0_HIGH
	ldr	r9, [r10, #RECORD_MONITOR_TTBR0]
	cmpeq	r8, r9
	bne	park
	ldr	pc, [r10, #RECORD_MONITOR_ENTRY]

/* r8 and r9: the root to load. ip: the state to restore. lr: where to return. */
	at	GATE_EXIT
	mcrr	TTBR0(r8, r9)
	cpsid	aif
	setend	le				// or the record would be read back to front
	isb
	mrc	CONTEXTIDR(r10)
	ldm	r10, {r7, r10}			// RECORD_TTBR0
	cmp	r8, r7				// the very registers that were written
	cmpeq	r9, r10
	bne	park
	msr	cpsr_xc, ip
	bx	lr

/* For good: the wrong root may have left anything in this CPU's TLB. */
	at	GATE_PARK
park:
	cpsid	aif
	wfe
	b	park
	at	4096
