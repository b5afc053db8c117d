/* SPDX-License-Identifier: BSD-3-Clause */
/* A module with each relocation and table. With PATCHED it is as Linux would leave it. */
	.macro	alternative, feature, plain, other
#ifdef PATCHED
	\other
#else
1:	\plain
	.pushsection .altinstructions, "a"
	.long	1b - ., 2f - .
	.short	\feature
	.byte	4, 4
	.popsection
#endif
	.subsection 1
2:	\other
	.previous
	.endm

	.macro	jump_label, instruction, target
1:	\instruction
	.pushsection __jump_table, "aw"
	.long	1b - ., \target - .
	.quad	own_data - .
	.popsection
	.endm

	.text
	.balign	4096
own_code:
	.irp	symbol, kernel_data, other_data, own_data+48
	adrp	x0, \symbol
	add	x0, x0, :lo12:\symbol
	ldrb	w1, [x0, :lo12:\symbol]
	ldrh	w1, [x0, :lo12:\symbol]
	ldr	w1, [x0, :lo12:\symbol]
	ldr	x1, [x0, :lo12:\symbol]
	ldr	q1, [x0, :lo12:\symbol]
	movz	x0, :abs_g3:\symbol
	movk	x0, :abs_g2_nc:\symbol
	movk	x0, :abs_g1_nc:\symbol
	movk	x0, :abs_g0_nc:\symbol
	.long	\symbol - .
	.quad	\symbol
	.endr
	adr	x0, cold + 1
	ldr	x0, cold
	cbz	x0, cold
	b.ne	cold
	tbz	x0, 3, cold
	bl	cold
	b	other_code
	alternative 5, nop, "bl kernel_code"
	alternative 5, "bl kernel_code", "adrp x3, kernel_data"
	alternative 7, nop, "b own_code"
	alternative 7, nop, "cbnz x1, own_code"
#ifdef PATCHED
	nop
#else
1:	b	own_code
	.pushsection .altinstructions, "a"
	.long	1b - ., alt_cb_patch_nops - .
	.short	0x8000 | 9
	.byte	4, 0
	.popsection
#endif

	.section .text.unlikely, "ax"
	.balign	8
cold:	jump_label nop, own_code
	jump_label "b own_code", own_code

	.section .init.text, "ax"
	bl	kernel_code
	bl	own_code

	.data
	.balign	16
own_data:
	.quad	own_code
