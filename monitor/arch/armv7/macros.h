/* SPDX-License-Identifier: BSD-3-Clause */
/* Assembler macros. */
#include "layout.h"

/* clang-format off */
	.syntax	unified
	.arm

	.macro	function name
	.globl	\name
	.type	\name, %function
\name:
	.endm

	.macro	address_of register, symbol
	movw	\register, #:lower16:\symbol - (.Lpc\@ + 8)
	movt	\register, #:upper16:\symbol - (.Lpc\@ + 8)
.Lpc\@:	add	\register, \register, pc
	.endm

	.macro	constant register, value
	movw	\register, #(\value) & 0xffff
	movt	\register, #(\value) >> 16
	.endm

/* Sets the Z flag in Hyp mode. */
	.macro	test_hyp register
	mrs	\register, cpsr
	and	\register, \register, #MODE_BITS
	cmp	\register, #MODE_HYP
	.endm

/* Leaves nothing of the monitor's in a CPU that enters the kernel afresh, but for r0 to r2. */
	.macro	clear_registers
	.irp	n, 3, 4, 5, 6, 7, 8, 9, 10, 11
	mov	r\n, #0
	.endr
	.endm

/* Serves the call in r0 to r7, with the stack this far below the CPU's state, and then leaves. */
	.macro	serve_call depth, leave
	cmp	r0, #CALL_SET_ENTRY
	bne	1f
	add	r0, sp, #\depth
	bl	call_set_entry
	\leave
1:	cmp	r0, #CALL_SWITCH_SPACE
	bne	2f
	add	r0, sp, #\depth
	bl	call_switch_space
	\leave
2:	push	{r0-r7}
	add	r0, sp, #\depth + 32
	mov	r1, sp
	bl	call_any
	pop	{r0-r7}
	\leave
	.endm
