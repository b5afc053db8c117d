/* SPDX-License-Identifier: BSD-3-Clause */
/* Where the boot loader and the firmware start a CPU: MMU off, at EL2 or EL1. */
#include "macros.h"

/* Linux's Image header, so that whatever boots Linux boots this. The packer fills the zeroes. */
	.section .head, "ax"
function monitor_start
	b	first_cpu
	.long	0
	.quad	0			// text_offset
	.quad	0			// image_size
	.quad	0xa			// little-endian, 4 KiB pages, anywhere in RAM
	.quad	0, 0, 0
	.ascii	"ARM\x64"
	.long	0
	.long	manifest - monitor_start
	.long	monitor_end - monitor_start

	.text
/* x0: the device tree */
first_cpu:
	mov	x19, x0
	mov	x0, #0
	bl	reset_cpu
	mov	x0, x19
	b	boot_first_cpu

/* PSCI 0.1 hands a CPU no argument, so it finds its index by its affinity. */
function cpu_entry_point
	mrs	x1, mpidr_el1
	and	x1, x1, #0xffffffffff
	and	x1, x1, #~0xff000000
	address_of x2, cpu_ids
	ldr	x19, [x2]
1:	cbz	x19, 1b			// a CPU that the device tree does not list
	ldr	x3, [x2, x19, lsl #3]
	sub	x19, x19, #1
	cmp	x1, x3
	b.ne	1b
	mov	x0, x19
	bl	reset_cpu
	bl	mode_enable_mmu		// before any use of the stack, which other CPUs may cache
	mov	w0, w19
	b	boot_other_cpu

/* Gives the CPU known controls, vectors and the stack of CPU x0. Touches no memory. */
reset_cpu:
	msr	daifset, #0xf
	msr	spsel, #1
	address_of x1, cpu_blocks + CPU_STACK_SIZE
	add	x1, x1, x0, lsl #CPU_BLOCK_SHIFT
	mov	sp, x1
	address_of x2, fatal_vectors
	mrs	x1, CurrentEL
	cmp	x1, #CURRENT_EL2
	b.ne	1f
	mov	x1, #1 << 31		// HCR: EL1 is AArch64, and no host extensions
	msr	hcr_el2, x1
	isb
	constant x1, SCTLR_EL2_RES1
	msr	sctlr_el2, x1
	msr	vbar_el2, x2
1:	constant x1, SCTLR_EL1_RES1
	msr	sctlr_el1, x1
	msr	vbar_el1, x2
	isb
	ret

	.balign	0x800
fatal_vectors:
	.rept	16
	fatal_vector
	.endr

function fatal_exception
	mrs	x1, elr_el1
	mrs	x0, CurrentEL
	cmp	x0, #CURRENT_EL2
	b.ne	1f
	mrs	x1, elr_el2
1:	adr	x0, 2f
	b	arch_stop
2:	.asciz	"the monitor took an exception"
