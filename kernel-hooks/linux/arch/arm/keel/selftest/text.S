/* SPDX-License-Identifier: GPL-2.0-only */
/* The selftest's own pieces of kernel text, and code that it copies elsewhere. */
#include <linux/const.h>
#include <linux/linkage.h>

#include <asm/assembler.h>
#include <asm/page.h>

	.text
	.balign	PAGE_SIZE
ENTRY(keel_victim_function)
	movw	r0, #0
	bx	lr
ENDPROC(keel_victim_function)
	.balign	PAGE_SIZE

	.irp	name, ttbr0, ttbr1, tcr, mair, sctlr, vbar, set_way, firmware
ENTRY(keel_slot_\name)
	nop
	isb
	bx	lr
ENDPROC(keel_slot_\name)
	.endr

/* For a CPU that starts at this text's physical address. */
ENTRY(keel_jump_to_argument)
	bx	r0
ENDPROC(keel_jump_to_argument)

/* Data, until it is copied to a page. r0: that page, where it leaves SCTLR before it powers off. */
	.section .rodata
ENTRY(keel_bare_cpu)
	mrs	r1, cpsr
	and	r1, r1, #MODE_MASK
	teq	r1, #HYP_MODE
	mrcne	p15, 0, r3, c1, c0, 0		@ SCTLR
	mrceq	p15, 4, r3, c1, c0, 0		@ HSCTLR
	movne	r1, #1 << 2			@ the level, as arm64's CurrentEL has it
	moveq	r1, #2 << 2
	mov	r2, #0
	add	r0, r0, #PAGE_SIZE / 2
	stm	r0, {r1-r3}
	dsb	sy
	mov	r0, #0x84000002			@ CPU_OFF; the firmware call is added in the copy
ENTRY(keel_bare_cpu_end)
