/* SPDX-License-Identifier: BSD-3-Clause */
/*
 * The least that ARMv7's monitor takes for a kernel: it maps three blocks and a UART, seals, locks,
 * prints "locked" and powers off. The test defines SPLIT, UART, and PLANTED, words for the text.
 */
#include <keel/abi.h>

#define BLOCK 0x200000
#define HEADROOM 0x8000
#define ROOT 0x3000 /* the four tables at level 2 follow it */
#define UART_SLOT (SPLIT >> 21) + 4
#define CACHED 0x71d
#define DEVICE 0x711
#define NO_EXEC 1 << 22

	.syntax	unified
	.arm
	.macro	map slot, attributes, upper, frame
	ldr	r0, =\attributes
	add	r0, r0, \frame
	mov	r1, #\upper
	add	r2, r4, #ROOT + 0x1000
	add	r2, r2, \slot, lsl #3
	strd	r0, r1, [r2]
	.endm

	.macro	call number
	ldr	r0, =\number
	mov	r3, #0
	mov	r6, #0
	bl	gate + KEEL_GATE_ENTRY
	cmp	r0, #0
	bne	.
	.endm

start:	b	head
	.org	8
	.long	HEADROOM, 0, end - start, 0
	.org	56
	.ascii	"ARM\x32"
	.org	64
	.quad	KEEL_KERNEL_MAGIC
	.long	KEEL_ABI_VERSION
	.irp	label, text, rodata, end, rodata, rodata, vectors, gate, shared, rodata
	.long	\label - start
	.endr
	.long	7, 4, policy - start, SPLIT

head:	adr	r4, start
	sub	r4, r4, #HEADROOM
	mov	r0, #0			// where the image was loaded may hold anything
	add	r1, r4, #HEADROOM
1:	str	r0, [r1, #-4]!
	cmp	r1, r4
	bne	1b
	add	r2, r4, #ROOT
	.irp	n, 0, 1, 2, 3
	add	r0, r2, #(\n + 1) * 0x1000
	add	r0, r0, #3
	str	r0, [r2, #8 * \n]
	.endr
	lsr	r5, r4, #21
	map	r5, CACHED, 0, r4
	ldr	r5, =SPLIT >> 21
	map	r5, CACHED, NO_EXEC, r4
	add	r5, r5, #1
	map	r5, CACHED + BLOCK, 0, r4
	add	r5, r5, #1
	map	r5, CACHED + 2 * BLOCK, NO_EXEC, r4
	ldr	r5, =UART_SLOT
	map	r5, DEVICE + (UART & -BLOCK), NO_EXEC, #0

	ldr	r0, =0xb5003500 + (((SPLIT >> 30) - 1) << 16)
	mcr	p15, 0, r0, c2, c0, 2
	ldr	r0, =0xff000004
	mcr	p15, 0, r0, c10, c2, 1
	mov	r1, #0
	add	r0, r4, #ROOT
	mcrr	p15, 0, r0, r1, c2
	add	r0, r0, #(SPLIT >> 30) % 2 * 0x4000 + (1 - (SPLIT >> 30) % 2) * 16
	mcrr	p15, 1, r0, r1, c2
	ldr	r0, =0x00c5187d
	mcr	p15, 0, r0, c1, c0, 0
	isb
	ldr	pc, =SPLIT + BLOCK
	.ltorg

	.org	BLOCK - HEADROOM
text:	ldr	r2, =SPLIT + ROOT + 0x1000
	mov	r0, #0
	str	r0, [r2, r4, lsr #18]	// the identity map
	adr	r1, text
	rsb	r2, r4, #SPLIT
	call	13
	mov	r1, r4
	mov	r2, #512
	call	7
	call	14
	ldr	r2, =((UART_SLOT) << 21) + (UART & (BLOCK - 1))
	.irp	letter, 'l', 'o', 'c', 'k', 'e', 'd'
	mov	r0, #\letter
	str	r0, [r2]
	.endr
	call	0x84000008
	.ltorg
	.balign	32
vectors:
	.rept	8
	b	.
	.endr
	.org	text + 0x800
	.long	PLANTED
	.org	text + 0x1000
gate:	.org	text + BLOCK
rodata:	.skip	0x1000
shared:	.skip	KEEL_SHARED_SIZE
policy:	.org	rodata + BLOCK
end:
