/* SPDX-License-Identifier: BSD-3-Clause */
/* The header of Keel's ARMv7 images, which is also a zImage's. r2: the device tree. */
	.section .head, "ax"
	.arm
	.globl	start
start:	b	1f
	.long	0
	.quad	0x8000			// text_offset
	.long	end - start, 0
	.org	0x24
	.long	0x016f2818, 0, end - start
	.org	56
	.ascii	"ARM\x32"
	.long	0

1:	cpsid	if
	adr	r1, 2f
	sub	r1, r1, #2f - start
2:	ldr	r0, [r1, #16]
	add	sp, r1, r0
	mov	r0, r2
	b	probe
