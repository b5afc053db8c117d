/* SPDX-License-Identifier: BSD-3-Clause */
/*
 * The monitor's side of the gate. Only the monitor's own TTBR0 maps this code, and the gate gets
 * here only with every exception masked and SP_EL1 selected. No register is trusted.
 */
#include "macros.h"

	.text
/* x17 holds the caller's exception mask, and x30 its return address. */
function el1_entry
	mrs	x9, contextidr_el1
	address_of x10, cpu_blocks + CPU_STACK_SIZE
	add	x9, x10, x9, lsl #CPU_BLOCK_SHIFT - RECORD_SHIFT
	mov	x10, sp
	sub	sp, x9, #32
	stp	x10, x17, [sp]
	str	x30, [sp, #24]		// arch_caller() finds it here, just below the CPU's state
	cmp	x0, #KEEL_CALL_LIMIT
	b.hs	firmware
	mov	x4, x9
	bl	monitor_call
leave:
	ldp	x10, x17, [sp]
	ldr	x30, [sp, #24]
	mov	sp, x10
to_gate:
	adr	x9, gate_link
	ldp	x15, x9, [x9]
	mrs	x10, contextidr_el1
	ldr	x16, [x9, x10]
	br	x15

firmware:
	stp	x6, x7, [sp, #-16]!
	stp	x4, x5, [sp, #-16]!
	stp	x2, x3, [sp, #-16]!
	stp	x0, x1, [sp, #-16]!
	mov	x0, x9
	mov	x1, sp
	bl	firmware_call
	ldp	x0, x1, [sp]
	ldp	x2, x3, [sp, #16]
	add	sp, sp, #64
	b	leave

/* x0: where, x1: its argument. The CPU leaves as any call does, through the gate. */
function mode_enter_kernel
	mov	x30, x0
	mov	x0, x1
	mrs	x17, daif
	clear_registers
	mov	sp, x1
	b	to_gate

/* Closes EL2 if the CPU started there, then turns the MMU on at EL1. Reads only own_controls. */
function mode_enable_mmu
	mrs	x0, CurrentEL
	cmp	x0, #CURRENT_EL2
	b.ne	1f
	mov	x15, x30
	bl	hyp_prepare
	mov	x30, x15
	mov	x0, sp
	msr	sp_el1, x0
	adr	x0, 1f
	msr	elr_el2, x0
	mov	x0, #SPSR_EL1_MASKED
	msr	spsr_el2, x0
	eret
1:	address_of x0, own_controls
	ldp	x1, x2, [x0, #CONTROLS_MAIR]
	ldp	x3, x4, [x0, #CONTROLS_TTBR0]
	ldr	x5, [x0, #CONTROLS_SCTLR]
	msr	mair_el1, x1
	msr	tcr_el1, x2
	msr	ttbr0_el1, x3
	msr	ttbr1_el1, x4
	isb
	tlbi	vmalle1
	ic	iallu
	dsb	nsh
	isb
	msr	sctlr_el1, x5
	isb
	ret

/* x0: the kernel's Image, x1: the device tree. Linux expects to start with the MMU off. */
function mode_boot_kernel
	mov	x30, x0
	constant x0, SCTLR_EL1_RES1
	msr	sctlr_el1, x0
	isb
	tlbi	vmalle1
	dsb	nsh
	isb
	mov	x0, x1
	clear_registers
	br	x30
