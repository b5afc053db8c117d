/* SPDX-License-Identifier: BSD-3-Clause */
/*
 * The gate page in el1 mode: the only kernel-executable code that writes an MMU control. It must
 * be safe when entered at any instruction, with any registers and any processor state.
 * docs/gate.md goes through it line by line. Unused words are zero, which is undefined.
 */
#include "layout.h"

/* The monitor fills in these two placeholders as it copies the page: see gate_page.c. */
	.macro	records register
	.inst	0x90000000 + \register		// adrp xN, the records page
	.endm
	.macro	kernel_vector
	.inst	0x14000000			// b, to the kernel's own vector of this number
	.endm

/* An exception just after a write to TTBR0 must not reach the kernel with that value loaded. */
	.macro	checked_vector number
	.org	gate_template + KEEL_GATE_VECTORS + \number * 0x80
	msr	tpidrro_el0, x0			// SP is hostile, so borrow two registers
	msr	tpidr_el1, x1
	records	0
	mrs	x1, contextidr_el1
	ldr	x0, [x0, x1]			// RECORD_TTBR0
	mrs	x1, ttbr0_el1
	cmp	x0, x1
	b.ne	park
	records	0
	mrs	x1, contextidr_el1
	add	x0, x0, x1
	ldr	x0, [x0, #RECORD_TPIDR]
	mrs	x1, tpidr_el1
	msr	tpidr_el1, x0
	mrs	x0, tpidrro_el0
	msr	tpidrro_el0, xzr		// its value for every 64-bit program
	kernel_vector
	.endm

/* Neither the gate nor the monitor ever returns to EL0, so there TTBR0 is always right. */
	.macro	user_vector number
	.org	gate_template + KEEL_GATE_VECTORS + \number * 0x80
	kernel_vector
	.endm

	.section .rodata
	.balign	4
	.globl	gate_template
gate_template:
	.irp	number, 0, 1, 2, 3, 4, 5, 6, 7
	checked_vector \number
	.endr
	.irp	number, 8, 9, 10, 11, 12, 13, 14, 15
	user_vector \number
	.endr

/* x0 to x7: the call. x30: where to return. */
	.org	gate_template + KEEL_GATE_ENTRY
	mrs	x17, daif
	msr	daifset, #0xf
	records	15
	ldr	x16, [x15, #RECORDS_MONITOR_TTBR0]
	msr	ttbr0_el1, x16
	msr	daifset, #0xf			// again: the first may have been jumped over
	msr	spsel, #1
	isb
	records	15				// nothing from before the write is trusted
	ldr	x16, [x15, #RECORDS_MONITOR_TTBR0]
	mrs	x14, ttbr0_el1
	cmp	x14, x16
	b.ne	park
	ldr	x16, [x15, #RECORDS_MONITOR_ENTRY]
	br	x16

/* x16: the root to load. x17: the mask to restore. x30: where to return. */
	.org	gate_template + GATE_EXIT
	msr	ttbr0_el1, x16
	msr	daifset, #0xf
	isb
	records	15
	mrs	x16, contextidr_el1
	ldr	x16, [x15, x16]			// RECORD_TTBR0
	mrs	x14, ttbr0_el1
	cmp	x14, x16
	b.ne	park
	msr	daif, x17
	ret

/* For good: the wrong root may have left anything in this CPU's TLB. */
	.org	gate_template + GATE_PARK
park:
	msr	daifset, #0xf
	wfe
	b	park
	.org	gate_template + 4096
