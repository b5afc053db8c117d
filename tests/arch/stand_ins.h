/* SPDX-License-Identifier: BSD-3-Clause */
/* An architecture's checks on the host. The core, the mode and the caches only take notes. */
#ifndef TESTS_ARCH_STAND_INS_H
#define TESTS_ARCH_STAND_INS_H

#include "registers.h"
#include "space.h"
#include "test.h"

#define TEXT_PAGES 3 /* the gate is the second */
#define VECTORS 0x800U
#define USER_ROOT UINT64_C(0x7000)
#define USER_ASID 5U
#define MAIR UINT64_C(0x000044000000ff04) /* index 1 is cached memory */

extern struct manifest given __asm__("manifest");
extern struct cpu *const cpu;

extern struct notes {
	enum keel_status refusal; /* the last, until take_refusal() */
	unsigned int switches_to_empty;
	unsigned int firmware_calls;
	unsigned int instruction_discards;
	phys_t stage2_fault;
} notes;

enum keel_status take_refusal(void);

/* A kernel that is about to ask for the seal. */
void power_on(void);
void seal(void);
void expect_stop(void (*action)(void), const char *words);

/* Each architecture's test supplies these. */
void set_good_controls(void);
void set_sctlr(uint64_t value);
uint64_t sctlr_now(void);
uint64_t tcr_now(void);
uint64_t ttbr1_now(void);
extern const uint32_t forbidden_instruction;

#endif
