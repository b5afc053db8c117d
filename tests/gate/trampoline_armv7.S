/* SPDX-License-Identifier: BSD-3-Clause */
/* Sets what the stub cannot, from a block at r7, and makes a real exception return. */
	.arm
	.globl	trampoline, trampoline_return, landing, hypercall
trampoline:
	ldm	r7!, {r0-r6}
	mcrr	p15, 0, r0, r1, c2		// TTBR0
	msr	spsr_cxsf, r2
	mcr	p14, 0, r3, c0, c0, 4		// DBGBVR0
	mcr	p14, 0, r4, c0, c0, 5		// DBGBCR0
	mcr	p14, 0, r5, c0, c2, 2		// DBGDSCR
	mov	r0, #0
	mcr	p14, 0, r0, c1, c0, 4		// the OS lock would hold back debug exceptions
	mcrr	p15, 3, r0, r0, c14		// long past, so r6 alone decides the interrupt
	mcr	p15, 0, r6, c14, c3, 1
	isb
trampoline_return:
	ldm	r7, {r0-r7, pc}^

/* The test writes a branch to the gate here. */
hypercall:
	nop
/* Stands for the attacker's code. */
landing:
	b	.
