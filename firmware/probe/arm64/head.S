/* SPDX-License-Identifier: BSD-3-Clause */
/* Linux's Image header. x0: the device tree. */
	.section .head, "ax"
	.globl	start
start:	b	1f
	.long	0
	.quad	0			// text_offset
	.long	end - start, 0
	.quad	0xa			// little-endian, 4 KiB pages, anywhere in RAM
	.quad	0, 0, 0
	.ascii	"ARM\x64"
	.long	0

1:	msr	daifset, #0xf
	adr	x1, end
	mov	sp, x1
	adr	x1, start
	b	probe
