/* SPDX-License-Identifier: BSD-3-Clause */
/*
 * The monitor's side of the gate. Only the monitor's own TTBR0 maps this code, and the gate gets
 * here only in SVC mode, little-endian, with every exception masked and this CPU's record in r10.
 * No other register is trusted.
 */
#include "macros.h"

	.macro	leave
	pop	{r9, r10, ip, lr}
	mov	sp, r9
	ldm	r10, {r8, r9, pc}	// RECORD_TTBR0, and RECORD_EXIT
	.endm

	.text
/* ip holds the caller's CPSR, and lr its return address. */
function el1_entry
	mov	r9, sp
	ldr	sp, [r10, #RECORD_STACK]
	push	{r9, r10, ip, lr}	// arch_caller() finds lr here, just below the CPU's state
	serve_call 16, leave

/* r0: where, r1: its argument. The CPU leaves as any call does, through the gate. */
function mode_enter_kernel
	mov	lr, r0
	mov	r0, r1
	mov	r2, #0
	mrs	ip, cpsr
	clear_registers
	mov	sp, r2
	mrc	CONTEXTIDR(r10)
	ldm	r10, {r8, r9, pc}

/* Closes Hyp if the CPU started there, then turns the MMU on. Reads only own_controls. */
function mode_enable_mmu
	mov	r3, lr
	test_hyp r0
	bne	1f
	bl	hyp_prepare
	mov	r0, sp
	msr	sp_svc, r0
	adr	r0, 1f
	msr	elr_hyp, r0
	movw	r0, #MODE_SVC | PSR_MASKED
	msr	spsr_cxsf, r0
	eret
1:	address_of ip, own_controls
	ldm	ip, {r0-r2}
	mcr	TTBCR(r2)		// first: it decides what the others mean
	isb
	mcr	MAIR0(r0)
	mcr	MAIR1(r1)
	ldrd	r0, r1, [ip, #CONTROLS_TTBR0]
	mcrr	TTBR0(r0, r1)
	ldrd	r0, r1, [ip, #CONTROLS_TTBR1]
	mcrr	TTBR1(r0, r1)
	isb
	mcr	TLBIALL(r0)
	mcr	ICIALLU(r0)
	dsb	nsh
	isb
	ldr	r0, [ip, #CONTROLS_SCTLR]
	mcr	SCTLR(r0)
	isb
	bx	r3

/* r0: the kernel's Image, r2: the device tree. Linux expects to start with the MMU off. */
function mode_boot_kernel
	mov	lr, r0
	constant r0, SCTLR_RES1
	mcr	SCTLR(r0)
	isb
	mcr	TLBIALL(r0)
	dsb	nsh
	isb
	mov	r0, #0
	mvn	r1, #0			// no machine number: see the tree
	clear_registers
	bx	lr
