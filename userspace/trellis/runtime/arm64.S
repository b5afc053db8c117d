/* SPDX-License-Identifier: BSD-3-Clause */
/* runtime.h describes both functions. */
#include <asm/unistd.h>

.macro function name
	.text
	.balign	4
	.globl	\name
	.hidden	\name
	.type	\name, %function
\name:
.endm

.macro clear numbers:vararg
	.irp	n, \numbers
	mov	x\n, xzr
	.endr
.endm

.macro clear_scratch
	clear	3, 4, 5, 6, 7, 8, 10, 11, 12, 13, 14, 15, 16, 17, 18
	.irp	n, 0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15
	movi	d\n, #0
	.endr
	.irp	n, 16, 17, 18, 19, 20, 21, 22, 23, 24, 25, 26, 27, 28, 29, 30, 31
	movi	d\n, #0
	.endr
	cmp	xzr, xzr
.endm

function __trellis_prctl
	mov	x4, xzr
	mov	x8, #__NR_prctl
	svc	#0
	ret

/* Registers are cleared before SP moves, or a signal would store them on the other stack. */
function __trellis_run_on
	.cfi_startproc
	.cfi_undefined x30	/* an unwinder stops here */
	stp	x29, x30, [sp, #-160]!
	stp	x19, x20, [sp, #16]
	stp	x21, x22, [sp, #32]
	stp	x23, x24, [sp, #48]
	stp	x25, x26, [sp, #64]
	stp	x27, x28, [sp, #80]
	stp	d8, d9, [sp, #96]
	stp	d10, d11, [sp, #112]
	stp	d12, d13, [sp, #128]
	stp	d14, d15, [sp, #144]
	mov	x29, sp
	str	x29, [x3]
	ldr	x9, [x4]
	clear_scratch
	clear	19, 20, 21, 22, 23, 24, 25, 26, 27, 28
	mov	sp, x9
	blr	x2
	clear	0, 1, 2, 9
	clear_scratch
	mov	sp, x29
	ldp	x19, x20, [sp, #16]
	ldp	x21, x22, [sp, #32]
	ldp	x23, x24, [sp, #48]
	ldp	x25, x26, [sp, #64]
	ldp	x27, x28, [sp, #80]
	ldp	d8, d9, [sp, #96]
	ldp	d10, d11, [sp, #112]
	ldp	d12, d13, [sp, #128]
	ldp	d14, d15, [sp, #144]
	ldp	x29, x30, [sp], #160
	ret
	.cfi_endproc

	.section .note.GNU-stack, "", %progbits
