/* SPDX-License-Identifier: BSD-3-Clause */
/* The gate page in el2 mode. Once the kernel has booted, its calls are HVCs in line. */
#include "layout.h"

	.section .rodata
	.balign	4
	.globl	gate_template
gate_template:
	.org	gate_template + KEEL_GATE_ENTRY
	str	x30, [sp, #-16]!		// a call may change x30
	hvc	#0
	ldr	x30, [sp], #16
	ret
	.org	gate_template + 4096
