/* SPDX-License-Identifier: BSD-3-Clause */
#include "macros.h"

/* Spoils what a power-down would lose, and starts the CPU as firmware does. */
	.text
function testing_power_down
	mov	r2, #0xb000
	mov	r3, #0
	test_hyp r1
	bne	1f
	constant r1, HSCTLR_RES1
	mcr	HSCTLR(r1)
	isb
	mcr	HTCR(r3)
	mcr	VTCR(r3)
	mcr	HSTR(r3)
	mcr	HVBAR(r2)
	mcr	HTPIDR(r2)
	mcr	VMPIDR(r2)
	mcrr	HTTBR(r2, r3)
	mcrr	VTTBR(r2, r3)
1:	constant r1, SCTLR_RES1
	mcr	SCTLR(r1)
	isb
	mcrr	TTBR0(r2, r3)
	mcrr	TTBR1(r2, r3)
	mcr	TTBCR(r3)
	mcr	MAIR0(r2)
	mcr	MAIR1(r2)
	mcr	VBAR(r2)
	mcr	CONTEXTIDR(r2)
	mcr	TPIDRURO(r2)
	mcr	TPIDRPRW(r2)
	mcr	CPACR(r3)
	isb
	b	cpu_entry_point
