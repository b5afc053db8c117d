/* SPDX-License-Identifier: GPL-2.0-only */
/* The room that the kernel leaves for the monitor, and where the monitor enters the kernel. */
#include <linux/linkage.h>

#include <asm/assembler.h>
#include <keel/abi.h>
#include <asm/page.h>
#include <keel/compat.h>

/* The monitor fills this page before the kernel starts, and checks it again at the lock. */
	.text
	.balign	PAGE_SIZE
SYM_CODE_START(keel_gate_page)
	.skip	KEEL_GATE_ENTRY
SYM_INNER_LABEL(keel_gate, SYM_L_GLOBAL)
	.skip	PAGE_SIZE - KEEL_GATE_ENTRY
SYM_CODE_END(keel_gate_page)

/* Stands in for one SMC or HVC instruction, so it changes only x0 to x3. */
SYM_FUNC_START(keel_call_firmware)
	stp	x29, x30, [sp, #-144]!
	mrs	x30, nzcv
	str	x30, [sp, #16]
	stp	x4, x5, [sp, #32]
	stp	x6, x7, [sp, #48]
	stp	x8, x9, [sp, #64]
	stp	x10, x11, [sp, #80]
	stp	x12, x13, [sp, #96]
	stp	x14, x15, [sp, #112]
	stp	x16, x17, [sp, #128]
	bl	keel_gate
	ldp	x4, x5, [sp, #32]
	ldp	x6, x7, [sp, #48]
	ldp	x8, x9, [sp, #64]
	ldp	x10, x11, [sp, #80]
	ldp	x12, x13, [sp, #96]
	ldp	x14, x15, [sp, #112]
	ldp	x16, x17, [sp, #128]
	ldr	x30, [sp, #16]
	msr	nzcv, x30
	ldp	x29, x30, [sp], #144
	ret
SYM_FUNC_END(keel_call_firmware)

/* The part of the kernel's usual CPU set-up that is not the monitor's. */
	.macro	set_up_cpu
	mov	x1, #CPACR_EL1_FPEN_EL1EN | CPACR_EL1_FPEN_EL0EN
	msr	cpacr_el1, x1
	mov	x1, #1 << 12			// MDSCR.TDCC: no debug channel at EL0
	msr	mdscr_el1, x1
	reset_pmuserenr_el0 x1
	reset_amuserenr_el0 x1
	isb
	.endm

SYM_CODE_START(keel_start_entry)
	set_up_cpu
	b	keel_secondary_switched
SYM_CODE_END(keel_start_entry)

#ifdef CONFIG_CPU_PM
SYM_CODE_START(keel_resume_entry)
	set_up_cpu
	b	_cpu_resume
SYM_CODE_END(keel_resume_entry)
#endif
