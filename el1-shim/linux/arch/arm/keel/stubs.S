/* SPDX-License-Identifier: GPL-2.0-only */
/* The room that the kernel leaves for the monitor, and where the monitor enters the kernel. */
#include <linux/const.h>
#include <linux/linkage.h>

#include <asm/assembler.h>
#include <asm/page.h>
#include <keel/abi.h>

	.section .rodata
	.balign	PAGE_SIZE
	.globl	keel_empty_root
keel_empty_root:
	.skip	PAGE_SIZE

/* The monitor fills this page before the kernel starts, and checks it again at the lock. */
	.text
	.balign	PAGE_SIZE
ENTRY(keel_gate_page)
	.skip	KEEL_GATE_ENTRY
ENTRY(keel_gate)
	.skip	PAGE_SIZE - KEEL_GATE_ENTRY
ENDPROC(keel_gate)

/* Stands in for one SMC or HVC instruction, so it changes only r0 to r3. */
ENTRY(keel_call_firmware)
	push	{r7-r12, lr}
	mrs	r11, apsr
	bl	keel_gate
	msr	apsr_nzcvq, r11
	pop	{r7-r12, pc}
ENDPROC(keel_call_firmware)

#ifdef CONFIG_SMP
ENTRY(keel_start_entry)
	b	__secondary_switched
ENDPROC(keel_start_entry)
#endif

#ifdef CONFIG_ARM_CPU_SUSPEND
/* For each CPU that has ever slept: its MPIDR, which is never 0, and its stack pointer. */
	.bss
	.balign	8
sleepers:
	.skip	8 * CONFIG_NR_CPUS
	.text

/* r0: the argument for r1, which returns only if the CPU kept its state. r2: this CPU's number. */
ENTRY(keel_suspend)
	push	{r4-r11, lr}
	mrc	p15, 0, r4, c13, c0, 3		@ TPIDRURO
	mrc	p15, 0, r5, c13, c0, 4		@ TPIDRPRW
	mrc	p15, 0, r6, c1, c0, 2		@ CPACR
	push	{r4-r6}
	mrc	p15, 0, r4, c0, c0, 5		@ MPIDR
	mov	r5, sp
	ldr	r3, =sleepers
	add	r3, r3, r2, lsl #3
	stm	r3, {r4, r5}
	blx	r1
	teq	r0, #0
	moveq	r0, #1				@ 0 means that it resumed
	add	sp, sp, #12
	pop	{r4-r11, pc}
ENDPROC(keel_suspend)

ENTRY(keel_resume_entry)
	mrc	p15, 0, r0, c0, c0, 5
	ldr	r3, =sleepers
1:	ldm	r3!, {r4, r5}
	teq	r4, r0
	bne	1b
	mov	sp, r5
	pop	{r4-r6}
	mcr	p15, 0, r4, c13, c0, 3
	mcr	p15, 0, r5, c13, c0, 4
	mcr	p15, 0, r6, c1, c0, 2
	isb
	push	{r4}				@ aligns the stack
	bl	cpu_init			@ the other modes' stack pointers
	mov	r0, #0
	pop	{r3-r11, pc}
ENDPROC(keel_resume_entry)
#endif
