// SPDX-License-Identifier: BSD-3-Clause
/* A hijacked kernel picks the instruction set, so each word is read as ARM and twice as Thumb. */
#include "scan.h"

#include <stdbool.h>

#define GROUP 16

#define UNCONDITIONAL 0xfU
#define MCR_MASK 0x0f100f10U
#define MCR_P15 0x0e000f10U
#define MCRR_MASK 0x0ff00f00U
#define MCRR_P15 0x0c400f00U
/* Bits that should be zero are left out: a CPU is free to ignore them. */
#define HVC_OR_SMC_MASK 0x0fd000f0U
#define HVC_OR_SMC 0x01400070U
#define THUMB_HVC_OR_SMC_MASK 0xffe0f000U
#define THUMB_HVC_OR_SMC 0xf7e08000U
#define THUMB_COPROCESSOR_MASK 0xfc000000U
#define THUMB_COPROCESSOR 0xec000000U /* with the same bits as in ARM */

static uint32_t classify_write(uint32_t opc1, uint32_t crn, uint32_t crm, uint32_t opc2)
{
	/* The implementation's own registers can switch off coherency, or write a TLB. */
	if (crn == 11 || crn == 15 || (crn == 9 && crm < 12))
		return INSTRUCTION_MMU_CONTROL;
	if (opc1 != 0)
		return crn == 10 && opc1 != 4 ? INSTRUCTION_MMU_CONTROL : INSTRUCTION_HARMLESS;
	if (crn == 7 && opc2 == 2 && (crm == 6 || crm == 10 || crm == 14))
		return INSTRUCTION_SET_WAY;
	if (crn == 12 && crm == 0) /* VBAR, and RMR, which resets the CPU */
		return opc2 == 0 ? INSTRUCTION_VECTOR_BASE : INSTRUCTION_MMU_CONTROL;
	if (crn == 1 && ((crm == 0 && opc2 == 2) || (crm == 1 && opc2 == 1))) /* CPACR, SDER */
		return INSTRUCTION_HARMLESS;
	if (crn == 1 ||				 /* SCTLR, ACTLR, SCR and kin */
	    crn == 2 || crn == 3 ||		 /* TTBR0, TTBR1, TTBCR, DACR */
	    crn == 10 ||			 /* MAIR, AMAIR, TLB lockdown */
	    (crn == 13 && crm == 0 && opc2 < 2)) /* CONTEXTIDR, which finds the gate's record */
		return INSTRUCTION_MMU_CONTROL;
	return INSTRUCTION_HARMLESS;
}

uint32_t scan_classify(uint32_t instruction)
{
	uint32_t crm = instruction & 0xf;

	if (instruction >> 28 == UNCONDITIONAL)
		return INSTRUCTION_HARMLESS;
	if ((instruction & HVC_OR_SMC_MASK) == HVC_OR_SMC)
		return INSTRUCTION_FIRMWARE_CALL;
	if ((instruction & MCRR_MASK) == MCRR_P15 && (crm == 2 || crm == 15))
		return INSTRUCTION_MMU_CONTROL;
	if ((instruction & MCR_MASK) != MCR_P15)
		return INSTRUCTION_HARMLESS;
	return classify_write(instruction >> 21 & 7, instruction >> 16 & 0xf, crm,
			      instruction >> 5 & 7);
}

uint32_t scan_classify_thumb(uint32_t first, uint32_t second)
{
	uint32_t instruction = first << 16 | (second & 0xffff);

	if ((instruction & THUMB_HVC_OR_SMC_MASK) == THUMB_HVC_OR_SMC)
		return INSTRUCTION_FIRMWARE_CALL;
	if ((instruction & THUMB_COPROCESSOR_MASK) == THUMB_COPROCESSOR)
		return scan_classify(instruction);
	return INSTRUCTION_HARMLESS;
}

/* By a halfword's top 12 bits: whether a forbidden instruction can start so. */
#define STARTS 4096U
struct suspects {
	bool as_either[STARTS];
	bool as_thumb[STARTS];
};

static const struct suspects *suspects(void)
{
	static struct suspects table;
	static bool filled;

	for (uint32_t top = 0; top < STARTS && !filled; top++) {
		uint32_t bits = top << 20;
		bool coprocessor = !((bits ^ MCR_P15) & MCR_MASK & 0xfff00000) ||
				   !((bits ^ MCRR_P15) & MCRR_MASK & 0xfff00000);

		table.as_thumb[top] =
			(coprocessor && top >> 8 == 0xe) ||
			!((bits ^ THUMB_HVC_OR_SMC) & THUMB_HVC_OR_SMC_MASK & 0xfff00000);
		table.as_either[top] = table.as_thumb[top] || coprocessor ||
				       !((bits ^ HVC_OR_SMC) & HVC_OR_SMC_MASK & 0xfff00000);
	}
	filled = true;
	return &table;
}

/* What follows the text cannot be executed, and the gate starts with no second half of these. */
static __attribute__((noinline)) uint32_t classify_word(const uint32_t *word, const uint32_t *end)
{
	uint32_t classes = scan_classify(*word) | scan_classify_thumb(*word, *word >> 16);

	return word + 1 < end ? classes | scan_classify_thumb(*word >> 16, word[1]) : classes;
}

/* Linux pads its text to 2 MiB. Zero is harmless, as a word and as either half of one. */
static const uint32_t *before_padding(const uint32_t *text, const uint32_t *end)
{
	for (; end - text >= GROUP; end -= GROUP) {
		uint32_t bits = 0;

		for (ptrdiff_t i = -GROUP; i < 0; i++)
			bits |= end[i];
		if (bits)
			break;
	}
	return end;
}

size_t scan_find(const uint32_t *text, size_t count, uint32_t forbidden)
{
	const bool *as_either = suspects()->as_either;
	const bool *as_thumb = suspects()->as_thumb;
	const uint32_t *end = forbidden ? before_padding(text, text + count) : text;

	/* A million words lie on the way to every boot, and the tables pass over nearly
	 * all. */
#pragma GCC unroll 8
	for (const uint32_t *word = text; word != end; word++) {
		bool suspect = as_either[*word >> 20] | as_thumb[*word >> 4 & (STARTS - 1)];

		if (__builtin_expect(suspect, 0) && (classify_word(word, end) & forbidden))
			return (size_t)(word - text);
	}
	return count;
}
