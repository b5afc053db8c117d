/* SPDX-License-Identifier: BSD-3-Clause */
/*
 * Makes QEMU's virt machine as unhelpful as an Exynos 7420: entered at EL1, on CPU 0x100, with
 * CNTFRQ at 0 and only PSCI 0.1, which gives a started CPU no argument. It runs at EL2 from flash,
 * and leaves the work to QEMU's own PSCI. QEMU's CPUs 0-3 are 0x100-0x103, and its 4-7 are 0-3.
 */
#define CPU_OFF 0x84000002
#define CPU_ON 0xc4000003
#define HCR_AARCH64_TRAP_SMC 0x80080000
#define SPSR_EL1_MASKED 0x3c5

	ldr	x0, =IMAGE
	ldr	x1, =TREE
	b	enter

started:
	mov	x1, #0xbad

/* Starts EL1 at x0, with x1 as its argument. */
enter:
	msr	elr_el2, x0
	mrs	x2, mpidr_el1
	and	x3, x2, #3
	orr	x3, x3, #1 << 31
	tbnz	x2, #2, 1f
	orr	x3, x3, #0x100
1:	msr	vmpidr_el2, x3
	msr	cntfrq_el0, xzr
	adr	x2, vectors
	msr	vbar_el2, x2
	ldr	x2, =HCR_AARCH64_TRAP_SMC
	msr	hcr_el2, x2
	mov	x2, #SPSR_EL1_MASKED
	msr	spsr_el2, x2
	mov	x0, x1
	mov	x1, xzr
	mov	x2, xzr
	mov	x3, xzr
	eret

call:
	ldr	w4, =CPU_OFF
	cmp	w0, w4
	b.eq	2f
	ldr	w4, =CPU_ON
	cmp	w0, w4
	b.ne	3f
	and	x4, x1, #3
	tbnz	x1, #8, 1f
	orr	x4, x4, #4
1:	mov	x1, x4
	mov	x3, x2
	adr	x2, started
2:	smc	#0
	b	4f
3:	mov	x0, #-1
4:	mrs	x4, elr_el2
	add	x4, x4, #4
	msr	elr_el2, x4
	eret
	.ltorg

	.balign	0x800
vectors:
	.skip	0x400
	b	call
