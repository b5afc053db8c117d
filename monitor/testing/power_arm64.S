/* SPDX-License-Identifier: BSD-3-Clause */
#include "macros.h"

/* Spoils what a power-down would lose, and starts the CPU as firmware does. */
	.text
function testing_power_down
	mov	x2, #0xb000
	mrs	x1, CurrentEL
	cmp	x1, #CURRENT_EL2
	b.ne	1f
	constant x1, SCTLR_EL2_RES1
	msr	sctlr_el2, x1
	.irp	name, tcr_el2, ttbr0_el2, vttbr_el2, vtcr_el2, vbar_el2, tpidr_el2, vmpidr_el2
	msr	\name, x2
	.endr
1:	constant x1, SCTLR_EL1_RES1
	msr	sctlr_el1, x1
	isb
	.irp	name, tcr_el1, mair_el1, ttbr0_el1, ttbr1_el1, vbar_el1, contextidr_el1, tpidr_el1, \
		      tpidr_el0, sp_el0
	msr	\name, x2
	.endr
	msr	cpacr_el1, xzr
	isb
	b	cpu_entry_point
