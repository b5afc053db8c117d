/* SPDX-License-Identifier: BSD-3-Clause */
/* Where the boot loader and the firmware start a CPU: MMU off, in Hyp or SVC mode. */
#include "macros.h"

#define VMSA_LONG 5

/* A zImage's header, with arm64's fields where it has none. The packer fills the zeroes. */
	.section .head, "ax"
function monitor_start
	b	first_cpu
	.long	0
	.quad	0			// text_offset
	.quad	0			// image_size
	.long	0, 0, 0
	.long	0x016f2818
	.long	0			// runs at any address
	.long	0			// the file's size
	.long	0x04030201		// little-endian
	.long	0
	.ascii	"ARM\x32"
	.long	0
	.long	manifest - monitor_start
	.long	monitor_end - monitor_start

	.text
/* r2: the device tree */
first_cpu:
	mov	r4, r2
	mov	r0, #0
	bl	reset_cpu
	mrc	ID_MMFR0(r2)		// before any instruction that an older CPU may lack
	and	r0, r2, #0xf
	cmp	r0, #VMSA_LONG
	adrlo	r0, 1f
	blo	stop
	mov	r0, r4
	b	boot_first_cpu
1:	.asciz	"this CPU has no LPAE, and Keel checks no other table format"
	.balign	4

/* PSCI 0.1 hands a CPU no argument, so it finds its index by its affinity. */
function cpu_entry_point
	mrc	MPIDR(r1)
	bic	r1, r1, #0xff000000
	address_of r2, cpu_ids
	ldr	r4, [r2]
1:	cmp	r4, #0			// a CPU that the device tree does not list stays here
	beq	1b
	ldr	r3, [r2, r4, lsl #3]
	sub	r4, r4, #1
	cmp	r1, r3
	bne	1b
	mov	r0, r4
	bl	reset_cpu
	bl	mode_enable_mmu		// before any use of the stack, which other CPUs may cache
	mov	r0, r4
	b	boot_other_cpu

/* Gives the CPU known controls, vectors and the stack of CPU r0. Touches no memory. */
reset_cpu:
	cpsid	aif
	address_of r1, cpu_blocks + CPU_STACK_SIZE
	add	sp, r1, r0, lsl #CPU_BLOCK_SHIFT
	address_of r2, fatal_vectors
	test_hyp r1
	bne	1f
	mov	r1, #0
	mcr	HCR(r1)
	constant r1, HSCTLR_RES1
	mcr	HSCTLR(r1)
	mcr	HVBAR(r2)
1:	constant r1, SCTLR_RES1
	mcr	SCTLR(r1)
	mcr	VBAR(r2)
	isb
	bx	lr

	.balign	32
fatal_vectors:
	.rept	8
	b	fatal_exception
	.endr

function fatal_exception
	mov	r2, lr
	test_hyp r0
	beq	1f
	cps	#MODE_SVC		// which has the stack
	b	2f
1:	mrs	r2, elr_hyp
2:	adr	r0, 3f
/* r0: why, r2: the detail */
stop:
	mov	r3, #0
	b	arch_stop
3:	.asciz	"the monitor took an exception"
