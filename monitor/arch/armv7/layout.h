/* SPDX-License-Identifier: BSD-3-Clause */
/* Offsets and register bits that C and assembly share. */
#ifndef ARMV7_LAYOUT_H
#define ARMV7_LAYOUT_H

#include <keel/abi.h>

/* Each CPU has a block: its stack, then its state. */
#define CPU_BLOCK_SHIFT 13
#define CPU_STATE_SIZE 1024
#define CPU_STACK_SIZE ((1 << CPU_BLOCK_SHIFT) - CPU_STATE_SIZE)

/* struct record. CONTEXTIDR holds the kernel's address of this CPU's; only the monitor sets it. */
#define RECORD_SHIFT 6
#define RECORD_TTBR0 0
#define RECORD_EXIT 8
#define RECORD_STACK 12
#define RECORD_MONITOR_TTBR0 16
#define RECORD_MONITOR_ENTRY 24
#define RECORD_SPACE 28
#define MONITOR_TTBR0_HIGH 0xff0000 /* its ASID */

#define GATE_EXIT (KEEL_GATE_ENTRY + 0x80)
#define GATE_PARK (KEEL_GATE_ENTRY + 0x100)
#define GATE_FILLER 0xe7fddef1	  /* undefined as ARM, and as Thumb after at most one branch */
#define GATE_TO_KERNEL 0xea000000 /* plus a vector's number: see gate_word.c */

/* struct mmu_controls */
#define CONTROLS_MAIR 0
#define CONTROLS_TCR 8
#define CONTROLS_TTBR0 16
#define CONTROLS_TTBR1 24
#define CONTROLS_SCTLR 32

#define MODE_BITS 0x1f
#define MODE_USR 0x10
#define MODE_FIQ 0x11
#define MODE_IRQ 0x12
#define MODE_SVC 0x13
#define MODE_ABT 0x17
#define MODE_HYP 0x1a
#define MODE_UND 0x1b
#define PSR_MASKED 0x1c0 /* aborts, interrupts and fast interrupts */

#define SCTLR_RES1 0x00c50078
#define HSCTLR_RES1 0x30c50838
#define HSR_HVC_0 0x4a000000

/* The call numbers that have a path of their own. */
#define CALL_SET_ENTRY 0
#define CALL_SWITCH_SPACE 3

/* clang-format off */
/* The operands of MCR and MRC, or of MCRR and MRRC. */
#define VPIDR(r)	p15, 4, r, c0, c0, 0
#define VMPIDR(r)	p15, 4, r, c0, c0, 5
#define MIDR(r)		p15, 0, r, c0, c0, 0
#define CTR(r)		p15, 0, r, c0, c0, 1
#define MPIDR(r)	p15, 0, r, c0, c0, 5
#define ID_MMFR0(r)	p15, 0, r, c0, c1, 4
#define SCTLR(r)	p15, 0, r, c1, c0, 0
#define ACTLR(r)	p15, 0, r, c1, c0, 1
#define CPACR(r)	p15, 0, r, c1, c0, 2
#define HSCTLR(r)	p15, 4, r, c1, c0, 0
#define HCR(r)		p15, 4, r, c1, c1, 0
#define HDCR(r)		p15, 4, r, c1, c1, 1
#define HCPTR(r)	p15, 4, r, c1, c1, 2
#define HSTR(r)		p15, 4, r, c1, c1, 3
#define TTBCR(r)	p15, 0, r, c2, c0, 2
#define HTCR(r)		p15, 4, r, c2, c0, 2
#define VTCR(r)		p15, 4, r, c2, c1, 2
#define DFSR(r)		p15, 0, r, c5, c0, 0
#define IFSR(r)		p15, 0, r, c5, c0, 1
#define HSR(r)		p15, 4, r, c5, c2, 0
#define DFAR(r)		p15, 0, r, c6, c0, 0
#define IFAR(r)		p15, 0, r, c6, c0, 2
#define HDFAR(r)	p15, 4, r, c6, c0, 0
#define HIFAR(r)	p15, 4, r, c6, c0, 2
#define HPFAR(r)	p15, 4, r, c6, c0, 4
#define ICIALLUIS(r)	p15, 0, r, c7, c1, 0
#define ICIALLU(r)	p15, 0, r, c7, c5, 0
#define DCIMVAC(r)	p15, 0, r, c7, c6, 1
#define DCCIMVAC(r)	p15, 0, r, c7, c14, 1
#define TLBIALLIS(r)	p15, 0, r, c8, c3, 0
#define TLBIASIDIS(r)	p15, 0, r, c8, c3, 2
#define TLBIALL(r)	p15, 0, r, c8, c7, 0
#define TLBIASID(r)	p15, 0, r, c8, c7, 2
#define TLBIALLH(r)	p15, 4, r, c8, c7, 0
#define TLBIALLNSNH(r)	p15, 4, r, c8, c7, 4
#define PMCR(r)		p15, 0, r, c9, c12, 0
#define MAIR0(r)	p15, 0, r, c10, c2, 0
#define MAIR1(r)	p15, 0, r, c10, c2, 1
#define HMAIR0(r)	p15, 4, r, c10, c2, 0
#define HMAIR1(r)	p15, 4, r, c10, c2, 1
#define VBAR(r)		p15, 0, r, c12, c0, 0
#define HVBAR(r)	p15, 4, r, c12, c0, 0
#define CONTEXTIDR(r)	p15, 0, r, c13, c0, 1
#define TPIDRURO(r)	p15, 0, r, c13, c0, 3
#define TPIDRPRW(r)	p15, 0, r, c13, c0, 4
#define HTPIDR(r)	p15, 4, r, c13, c0, 2
#define CNTHCTL(r)	p15, 4, r, c14, c1, 0
#define TTBR0(low, high)	p15, 0, low, high, c2
#define TTBR1(low, high)	p15, 1, low, high, c2
#define HTTBR(low, high)	p15, 4, low, high, c2
#define VTTBR(low, high)	p15, 6, low, high, c2
#define CNTVCT(low, high)	p15, 1, low, high, c14
#define CNTVOFF(low, high)	p15, 4, low, high, c14
/* clang-format on */

#endif
