/* SPDX-License-Identifier: BSD-3-Clause */
/* Offsets and register bits that C and assembly share. */
#ifndef ARM64_LAYOUT_H
#define ARM64_LAYOUT_H

#include <keel/abi.h>

/* Each CPU has a block: its stack, then its state. */
#define CPU_BLOCK_SHIFT 13
#define CPU_STATE_SIZE 512
#define CPU_STACK_SIZE ((1 << CPU_BLOCK_SHIFT) - CPU_STATE_SIZE)

/* The records page. CONTEXTIDR holds the offset of this CPU's record; only the monitor sets it. */
#define RECORD_SHIFT 6
#define RECORD_TTBR0 0
#define RECORD_TPIDR 8
#define RECORDS_MONITOR_TTBR0 0xff0
#define RECORDS_MONITOR_ENTRY 0xff8

#define GATE_EXIT (KEEL_GATE_ENTRY + 0x80)
#define GATE_PARK (KEEL_GATE_ENTRY + 0x100)

/* struct mmu_controls */
#define CONTROLS_MAIR 0
#define CONTROLS_TCR 8
#define CONTROLS_TTBR0 16
#define CONTROLS_TTBR1 24
#define CONTROLS_SCTLR 32

/* struct trap_frame */
#define TRAP_FRAME_SIZE (32 * 8)

#define CURRENT_EL2 (2 << 2)
#define SCTLR_EL1_RES1 0x30d00800
#define SCTLR_EL2_RES1 0x30c50830
#define SPSR_EL1_MASKED 0x3c5 /* EL1 on its own stack, with every exception masked */
#define ESR_CLASS_SHIFT 26
#define ESR_CLASS_HVC 0x16

#endif
