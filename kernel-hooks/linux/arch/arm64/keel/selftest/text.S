/* SPDX-License-Identifier: GPL-2.0-only */
/* The selftest's own pieces of kernel text, and code that it copies elsewhere. */
#include <linux/linkage.h>

#include <asm/assembler.h>
#include <asm/page.h>
#include <keel/compat.h>

	.text
	.balign	PAGE_SIZE
SYM_CODE_START(keel_victim_function)		// no BTI: attempts change the first word
	mov	w0, #0
	ret
SYM_CODE_END(keel_victim_function)
	.balign	PAGE_SIZE

	.irp	name, ttbr0, ttbr1, tcr, mair, sctlr, vbar, set_way, firmware
SYM_FUNC_START(keel_slot_\name)
	nop
	isb
	ret
SYM_FUNC_END(keel_slot_\name)
	.endr

/* For a CPU that starts at this text's physical address. */
SYM_CODE_START(keel_jump_to_argument)
	br	x0
SYM_CODE_END(keel_jump_to_argument)

/* Data, until it is copied to a page. x0: that page, where it leaves SCTLR before it powers off. */
	.section .rodata
	.balign	4
SYM_DATA_START(keel_bare_cpu)
	mrs	x2, sctlr_el1
	mrs	x1, CurrentEL
	cmp	x1, #CurrentEL_EL2
	b.ne	1f
	mrs	x2, sctlr_el2
1:	add	x0, x0, #PAGE_SIZE / 2
	stp	x1, x2, [x0]
	dsb	sy
	mov	x0, #0x84000000
	movk	x0, #2				// CPU_OFF; the firmware call is added in the copy
SYM_DATA_END_LABEL(keel_bare_cpu, SYM_L_GLOBAL, keel_bare_cpu_end)
