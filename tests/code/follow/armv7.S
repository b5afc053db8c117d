/* SPDX-License-Identifier: BSD-3-Clause */
/* A module with each relocation and table. With PATCHED it is as Linux would leave it. */
	.arch	armv7-a
	.syntax	unified

	.macro	physical, plain, patched
#ifdef PATCHED
	\patched
#else
1:	\plain
	.pushsection .pv_table, "a"
	.long	1b - .
	.popsection
#endif
	.endm

	.macro	jump_label, instruction, target
1:	\instruction
	.pushsection __jump_table, "aw"
	.long	1b, \target, own_data
	.popsection
	.endm

	.text
own_code:
	.irp	symbol, kernel_data, other_data-4, own_data+48
	movw	r0, #:lower16:\symbol
	movt	r0, #:upper16:\symbol
	.long	\symbol
	.long	\symbol - .
	.endr
	movw	r0, #:lower16:kernel_data - (. + 8)
	movt	r0, #:upper16:kernel_data - (. + 8)
	bl	cold
	bne	other_code
	physical "movw r1, #0", "movw r1, #0x801"
	physical "mov r2, #0", "mvn r2, #0"
	physical "add r3, r3, #0x81000000", "add r3, r3, #0x83000000"
	physical "movw r1, #0", "movw r1, #0x801"

	.section .text.unlikely, "ax"
cold:	jump_label nop, own_code
	jump_label "b own_code", own_code

	.section .init.text, "ax"
	bl	kernel_code
	bl	own_code

	.data
own_data:
	.long	own_code
