/* SPDX-License-Identifier: BSD-3-Clause */
/* The el2 mode's vectors. While the kernel runs, Hyp's SP points at this CPU's state. */
#include "macros.h"

	.macro	leave
	pop	{ip, lr}
	eret
	.endm

	.text
	.balign	32
hyp_vectors:
	.rept	5
	b	fatal_exception
	.endr
/* The two vectors after this one are for interrupts, and none is routed here. */
	push	{ip, lr}		// Hyp has no LR of its own: this is the program's
	mrc	HSR(ip)
	cmp	ip, #HSR_HVC_0
	bne	trap
	serve_call 8, leave

/* Builds r0 to r14 as SVC mode has them. */
trap:
	ldr	ip, [sp]
	mrs	lr, lr_svc
	str	lr, [sp, #-8]!
	mrs	lr, sp_svc
	push	{r0-r12, lr}
	add	r0, sp, #72
	mov	r1, sp
	bl	handle_trap
	pop	{r0-r12, lr}
	ldr	lr, [sp], #16
	msr	lr_svc, lr
	ldr	lr, [sp, #-4]
	eret

/* Touches no memory but own_controls. */
function mode_enable_mmu
	address_of ip, own_controls
	ldm	ip, {r0-r2}
	mcr	HMAIR0(r0)
	mcr	HMAIR1(r1)
	mcr	HTCR(r2)
	ldrd	r0, r1, [ip, #CONTROLS_TTBR0]
	mcrr	HTTBR(r0, r1)
	isb
	mcr	TLBIALLH(r0)
	mcr	TLBIALLNSNH(r0)
	mcr	ICIALLU(r0)
	dsb	nsh
	isb
	ldr	r0, [ip, #CONTROLS_SCTLR]
	mcr	HSCTLR(r0)
	isb
	address_of r0, hyp_vectors
	mcr	HVBAR(r0)
	isb
	bx	lr

/* r0: the kernel's Image, r2: the device tree */
function mode_boot_kernel
	mov	r3, r0
	mov	r0, #0
	mvn	r1, #0			// no machine number: see the tree
	b	1f

/* r0: where, r1: its argument. The kernel's MMU is on or off as its registers say. */
function mode_enter_kernel
	mov	r3, r0
	mov	r0, r1
	mov	r2, #0
1:	msr	elr_hyp, r3
	movw	r3, #MODE_SVC | PSR_MASKED
	msr	spsr_cxsf, r3
	mrc	HTPIDR(r3)		// the top of this CPU's stack
	mov	sp, r3
	clear_registers
	mov	ip, #0
	mov	lr, #0
	eret
