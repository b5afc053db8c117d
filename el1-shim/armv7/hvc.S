/* SPDX-License-Identifier: BSD-3-Clause */
/* The gate page in el2 mode. */
#include "macros.h"

	.section .rodata
	.balign	4
	.globl	gate_template
gate_template:
	.fill	KEEL_GATE_ENTRY / 4, 4, GATE_FILLER
	hvc	#0
	bx	lr
	.fill	(4096 - KEEL_GATE_ENTRY) / 4 - 2, 4, GATE_FILLER
