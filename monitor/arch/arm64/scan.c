// SPDX-License-Identifier: BSD-3-Clause
#include "scan.h"

#include <stdbool.h>

#define HVC_OR_SMC_MASK 0xffe0001eU
#define HVC_OR_SMC 0xd4000002U
#define SYSTEM_MASK 0xffff0000U
#define SYSTEM_OPERATION 0xd5080000U /* SYS with op1 = 0: caches, TLBs, address translation */
#define REGISTER_WRITE 0xd5180000U   /* MSR with op0 = 3 and op1 = 0: EL1's own registers */
#define REGISTER_PAIR 0x00400000U    /* MSRR, the 128-bit form */

/* The implementation's own registers and operations can switch off coherency, or write a TLB. */
#define IMPLEMENTATION_MASK 0xffa8b000U
#define IMPLEMENTATION 0xd508b000U /* any op1, with CRn = 11 or 15 */

#define GROUP 512
#define SMALL_GROUP 16

uint32_t scan_classify(uint32_t instruction)
{
	uint32_t crn = instruction >> 12 & 0xf;
	uint32_t crm = instruction >> 8 & 0xf;
	uint32_t op2 = instruction >> 5 & 0x7;

	if ((instruction & HVC_OR_SMC_MASK) == HVC_OR_SMC)
		return INSTRUCTION_FIRMWARE_CALL;
	if ((instruction & IMPLEMENTATION_MASK) == IMPLEMENTATION)
		return INSTRUCTION_MMU_CONTROL;
	if ((instruction & SYSTEM_MASK) == SYSTEM_OPERATION) {
		bool by_set = crn == 7 && (crm == 6 || crm == 10 || crm == 14) && op2 && !(op2 & 1);

		return by_set ? INSTRUCTION_SET_WAY : INSTRUCTION_HARMLESS;
	}
	if ((instruction & SYSTEM_MASK & ~REGISTER_PAIR) != REGISTER_WRITE)
		return INSTRUCTION_HARMLESS;
	if (crn == 12 && crm == 0) /* VBAR, and RMR, which resets the CPU */
		return op2 == 0 ? INSTRUCTION_VECTOR_BASE : INSTRUCTION_MMU_CONTROL;
	if ((crn == 1 && crm == 0 && op2 != 2) ||    /* SCTLR, ACTLR and kin, but not CPACR */
	    (crn == 1 && crm == 4) ||		     /* their later aliases and masks */
	    (crn == 2 && (crm == 0 || crm >= 5)) ||  /* TTBR0, TTBR1, TCR and kin */
	    (crn == 10 && (crm == 2 || crm == 3)) || /* MAIR, AMAIR, permission indirection */
	    (crn == 13 && crm == 0 && op2 == 1))     /* CONTEXTIDR, which finds the gate's record */
		return INSTRUCTION_MMU_CONTROL;
	return INSTRUCTION_HARMLESS;
}

/* This runs after the lock too, when the vector registers are the kernel's. */
#ifdef __aarch64__
__attribute__((target("general-regs-only"), flatten))
#endif
uint32_t
scan_classify_word(uint32_t word, uint32_t next)
{
	(void)next;
	return scan_classify(word);
}

/*
 * A million instructions lie on the way to every boot. These two tests hold for all that is
 * forbidden and for little else. They take a word as four bytes, and have no branch, so the
 * compiler does sixteen words at a time in vector registers.
 */
static inline bool may_write_vbar(const uint8_t *word)
{
	return (word[3] == 0xd5) & (word[1] == 0xc0) & (word[0] < 0x20);
}

static inline bool may_be_forbidden(const uint8_t *word)
{
	bool calls_upward = (word[3] == 0xd4) & ((word[0] & 2) != 0);
	bool is_sys_or_msr = (word[3] == 0xd5) & ((word[2] & 0x28) == 0x08);

	return calls_upward | (is_sys_or_msr & ((word[1] & 0xb0) != 0)); /* CRn is not 0 or 4 */
}

static inline __attribute__((always_inline)) bool is_suspect(const uint32_t *group, size_t count,
							     uint32_t forbidden)
{
	const uint8_t *bytes = (const uint8_t *)group;
	uint8_t found = 0;

	if (forbidden == INSTRUCTION_VECTOR_BASE) {
#pragma GCC unroll 8
		for (size_t i = 0; i < count; i++)
			found |= may_write_vbar(&bytes[4 * i]) ? UINT8_MAX : 0;
	} else {
#pragma GCC unroll 8
		for (size_t i = 0; i < count; i++)
			found |= may_be_forbidden(&bytes[4 * i]) ? UINT8_MAX : 0;
	}
	return found;
}

size_t scan_find(const uint32_t *text, size_t count, uint32_t forbidden)
{
	size_t next = 0;

	while (next < count) {
		if (next % GROUP == 0 && count - next >= GROUP &&
		    !is_suspect(&text[next], GROUP, forbidden))
			next += GROUP;
		else if (next % SMALL_GROUP == 0 && count - next >= SMALL_GROUP &&
			 !is_suspect(&text[next], SMALL_GROUP, forbidden))
			next += SMALL_GROUP;
		else if (scan_classify(text[next]) & forbidden)
			break;
		else
			next++;
	}
	return next;
}
