/* SPDX-License-Identifier: BSD-3-Clause */
#include "macros.h"

/*
 * Sets Hyp's controls so that the kernel sees the real machine: its identity, timers, floating
 * point and counters. Both modes need this. Changes only r0.
 */
	.text
function hyp_prepare
	mrc	MIDR(r0)
	mcr	VPIDR(r0)
	mrc	MPIDR(r0)
	mcr	VMPIDR(r0)
	mov	r0, #3			// the physical counter and timer
	mcr	CNTHCTL(r0)
	movw	r0, #0x33ff		// no floating point trap
	mcr	HCPTR(r0)
	mrc	PMCR(r0)		// every PMU counter
	ubfx	r0, r0, #11, #5
	mcr	HDCR(r0)
	mov	r0, #0
	mcr	HSTR(r0)
	mcrr	CNTVOFF(r0, r0)
	mcrr	VTTBR(r0, r0)
	isb
	bx	lr
