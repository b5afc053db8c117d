/* SPDX-License-Identifier: BSD-3-Clause */
/* Assembler macros. */
#include "layout.h"

/* clang-format off */
	.macro	function name
	.globl	\name
	.type	\name, %function
\name:
	.endm

	.macro	address_of register, symbol
	adrp	\register, \symbol
	add	\register, \register, :lo12:\symbol
	.endm

	.macro	constant register, value
	movz	\register, #(\value) & 0xffff
	movk	\register, #(\value) >> 16, lsl #16
	.endm

/* Leaves nothing of the monitor's in a CPU that enters the kernel afresh, but for x0. */
	.macro	clear_registers
	.irp	n, 1,2,3,4,5,6,7,8,9,10,11,12,13,14,18,19,20,21,22,23,24,25,26,27,28,29
	mov	x\n, xzr
	.endr
	.endm

/* A vector that only a broken monitor or machine can reach. */
	.macro	fatal_vector
	.balign	0x80
	b	fatal_exception
	.endm
