/* SPDX-License-Identifier: BSD-3-Clause */
/* runtime.h describes both functions. */
#include <asm/unistd.h>

#define HWCAP_VFPD32 (1 << 19)

	.syntax	unified
	.arm
	.fpu	vfpv3

.macro function name
	.text
	.balign	4
	.globl	\name
	.hidden	\name
	.type	\name, %function
\name:
.endm

/* Leaves 0 in r3 and ip. r5 holds the hardware's capabilities. */
.macro clear_scratch
	mov	r3, #0
	mov	ip, #0
	.irp	n, 0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15
	vmov	d\n, r3, ip
	.endr
	tst	r5, #HWCAP_VFPD32
	beq	1f
	.irp	n, 16, 17, 18, 19, 20, 21, 22, 23, 24, 25, 26, 27, 28, 29, 30, 31
	vmov	d\n, r3, ip
	.endr
1:	msr	APSR_nzcvqg, r3
.endm

function __trellis_prctl
	push	{r4, r7}
	mov	r4, #0
	mov	r7, #__NR_prctl
	svc	#0
	pop	{r4, r7}
	bx	lr

/* Registers are cleared before SP moves, or a signal would store them on the other stack. */
function __trellis_run_on
	.fnstart
	.cantunwind
	ldr	ip, [sp]
	push	{r3-r11, lr}
	vpush	{d8-d15}
	mov	r4, sp
	str	r4, [r3]
	ldr	r6, [ip]
	ldr	r5, 3f
2:	ldr	r5, [pc, r5]
	clear_scratch
	.irp	n, 7, 8, 9, 10, 11
	mov	r\n, #0
	.endr
	mov	sp, r6
	blx	r2
	.irp	n, 0, 1, 2
	mov	r\n, #0
	.endr
	clear_scratch
	mov	lr, #0
	mov	sp, r4
	vpop	{d8-d15}
	pop	{r3-r11, pc}
3:	.word	__trellis_hardware - (2b + 8)
	.fnend

	.section .note.GNU-stack, "", %progbits
