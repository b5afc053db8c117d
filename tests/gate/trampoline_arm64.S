/* SPDX-License-Identifier: BSD-3-Clause */
/* Sets what the stub cannot, from registers that the gate never reads, and makes a real return. */
	.globl	trampoline, trampoline_return, landing, hypercall
trampoline:
	msr	spsel, #1
	mov	sp, x19
	msr	sp_el0, x20
	msr	ttbr0_el1, x21
	msr	elr_el1, x22
	msr	spsr_el1, x23
	msr	mdscr_el1, x24
	msr	dbgbvr0_el1, x25
	msr	dbgbcr0_el1, x26
	msr	cntv_cval_el0, xzr		// long past, so x27 alone decides the interrupt
	msr	cntv_ctl_el0, x27
	msr	tpidr_el1, x28
	msr	tpidrro_el0, xzr
	msr	esr_el1, xzr			// an interrupt leaves it zero
	msr	oslar_el1, xzr			// the lock would hold back debug exceptions
	isb
trampoline_return:
	eret

/* A call in el2 mode. */
hypercall:
	hvc	#0
/* Stands for the attacker's code. */
landing:
	b	.
