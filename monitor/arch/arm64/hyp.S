/* SPDX-License-Identifier: BSD-3-Clause */
#include "macros.h"

/*
 * Sets EL2's controls so that EL1 sees the real machine: its identity, timers, floating point,
 * counters and interrupt controller. Both modes need this. Changes only x0 and x1.
 */
	.text
function hyp_prepare
	mrs	x0, midr_el1
	msr	vpidr_el2, x0
	mrs	x0, mpidr_el1
	msr	vmpidr_el2, x0
	mov	x0, #3			// the physical counter and timer
	msr	cnthctl_el2, x0
	msr	cntvoff_el2, xzr
	mov	x0, #0x33ff		// no floating point trap; SVE and SME stay trapped
	msr	cptr_el2, x0
	msr	hstr_el2, xzr
	msr	vttbr_el2, xzr

	mov	x1, #0			// every PMU counter, and no profiling or trace buffer
	mrs	x0, id_aa64dfr0_el1
	sbfx	x0, x0, #8, #4
	cmp	x0, #1
	b.lt	1f
	mrs	x1, pmcr_el0
	ubfx	x1, x1, #11, #5
1:	msr	mdcr_el2, x1

	mrs	x0, id_aa64pfr0_el1
	ubfx	x0, x0, #24, #4
	cbz	x0, 2f
	mrs	x0, icc_sre_el2		// GICv3's registers, if firmware lets them be enabled
	mov	x1, #0x9
	orr	x0, x0, x1
	msr	icc_sre_el2, x0
	isb
	mrs	x0, icc_sre_el2
	tbz	x0, #0, 2f
	msr	ich_hcr_el2, xzr
2:	isb
	ret
