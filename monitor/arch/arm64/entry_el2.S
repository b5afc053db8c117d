/* SPDX-License-Identifier: BSD-3-Clause */
/* The el2 mode's vectors. While the kernel runs, SP_EL2 points at this CPU's state. */
#include "macros.h"

	.text
	.balign	0x800
function el2_vectors
	.rept	8
	fatal_vector
	.endr

/* From AArch64. A call may change x0 to x17 and x30, as a C function would, so it saves nothing. */
	.balign	0x80
	stp	x0, x4, [sp, #-16]
	mrs	x4, esr_el2
	lsr	w4, w4, #ESR_CLASS_SHIFT
	cmp	w4, #ESR_CLASS_HVC
	ccmp	x0, #KEEL_CALL_LIMIT - 1, #0b0010, eq
	b.hi	slow_entry
	mov	x4, sp
	bl	monitor_call
	eret
	dsb	nsh			// never reached: stops speculation past the return
	isb
	.rept	3			// no interrupt is routed here
	fatal_vector
	.endr

/* From AArch32 at EL0: only a stage 2 fault. */
	.balign	0x80
	b	trap_entry
	.rept	3
	fatal_vector
	.endr

slow_entry:
	ldp	x0, x4, [sp, #-16]
trap_entry:
	sub	sp, sp, #TRAP_FRAME_SIZE
	.irp	n, 0,1,2,3,4,5,6,7,8,9,10,11,12,13,14,15,16,17,18,19,20,21,22,23,24,25,26,27,28,29,30
	str	x\n, [sp, #8 * \n]
	.endr
	mov	x0, sp
	add	x1, sp, #TRAP_FRAME_SIZE
	bl	handle_trap
	.irp	n, 0,1,2,3,4,5,6,7,8,9,10,11,12,13,14,15,16,17,18,19,20,21,22,23,24,25,26,27,28,29,30
	ldr	x\n, [sp, #8 * \n]
	.endr
	add	sp, sp, #TRAP_FRAME_SIZE
	eret
	dsb	nsh
	isb

/* Touches no memory but own_controls. */
function mode_enable_mmu
	address_of x0, own_controls
	ldp	x1, x2, [x0, #CONTROLS_MAIR]
	ldr	x3, [x0, #CONTROLS_TTBR0]
	ldr	x4, [x0, #CONTROLS_SCTLR]
	msr	mair_el2, x1
	msr	tcr_el2, x2
	msr	ttbr0_el2, x3
	isb
	tlbi	alle2
	tlbi	alle1
	ic	iallu
	dsb	nsh
	isb
	msr	sctlr_el2, x4
	isb
	address_of x0, el2_vectors
	msr	vbar_el2, x0
	isb
	ret

/* x0: where, x1: its argument. EL1's MMU is on or off as its registers say. */
function mode_boot_kernel
function mode_enter_kernel
	msr	elr_el2, x0
	mov	x0, #SPSR_EL1_MASKED
	msr	spsr_el2, x0
	mrs	x0, tpidr_el2		// the top of this CPU's stack
	mov	sp, x0
	mov	x0, x1
	clear_registers
	eret
