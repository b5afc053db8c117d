// SPDX-License-Identifier: BSD-3-Clause
/* A hijacked kernel picks the instruction set, so each word is read as ARM and twice as Thumb. */
#include "scan.h"

#include <stdbool.h>

#define TOP_SHIFT 20
#define TOPS (1U << (32 - TOP_SHIFT))
#define GROUP 4	  /* words that are tested as one */
#define STRIDE 64 /* the same, in the padding */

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

uint32_t scan_classify_word(uint32_t word, uint32_t next)
{
	return scan_classify(word) | scan_classify_thumb(word, word >> 16) |
	       scan_classify_thumb(word >> 16, next);
}

/* What follows the text cannot be executed, and the gate starts with no second half of these. */
static uint32_t classify_word(const uint32_t *word, const uint32_t *end)
{
	return scan_classify_word(*word, word + 1 < end ? word[1] : 0);
}

static bool top_fits(uint32_t word, uint32_t mask, uint32_t pattern)
{
	return !(((word ^ pattern) & mask) >> TOP_SHIFT);
}

/*
 * By a word's top 12 bits: whether a forbidden instruction can start in it. They are the start of
 * an ARM one or of a Thumb one, or the start of a Thumb one's second half.
 */
static const bool *suspect_tops(void)
{
	static bool table[TOPS];
	static bool filled;

	for (uint32_t top = 0; top < TOPS && !filled; top++) {
		uint32_t word = top << TOP_SHIFT;

		table[top] = top_fits(word, MCR_MASK, MCR_P15) ||
			     top_fits(word, MCRR_MASK, MCRR_P15) ||
			     top_fits(word, HVC_OR_SMC_MASK, HVC_OR_SMC) ||
			     top_fits(word, THUMB_HVC_OR_SMC_MASK, THUMB_HVC_OR_SMC) ||
			     top_fits(word, MCRR_MASK << 16, MCRR_P15 << 16) || /* MCR's too */
			     top_fits(word, THUMB_HVC_OR_SMC_MASK << 16, THUMB_HVC_OR_SMC << 16);
	}
	filled = true;
	return table;
}

struct group {
	uint32_t a, b, c, d;
};

/* The compiler would load the words one by one. The other form is for `keel audit`. */
static inline struct group take_group(const uint32_t **next)
{
#ifdef __arm__
	register uint32_t a __asm__("r0"), b __asm__("r1"), c __asm__("r2"), d __asm__("r3");

	__asm__("ldm %0!, {r0-r3}" : "+&r"(*next), "=r"(a), "=r"(b), "=r"(c), "=r"(d) : : "memory");
	return (struct group){a, b, c, d};
#else
	const uint32_t *words = *next;

	*next += GROUP;
	return (struct group){words[0], words[1], words[2], words[3]};
#endif
}

/* Linux pads its text to 2 MiB. Zero is harmless, as a word and as either half of one. */
static const uint32_t *before_padding(const uint32_t *text, const uint32_t *end)
{
	for (; end - text >= STRIDE; end -= STRIDE) {
		const uint32_t *next = end - STRIDE;
		uint32_t bits = 0;

#pragma GCC unroll 16
		for (size_t i = 0; i < STRIDE / GROUP; i++) {
			struct group group = take_group(&next);

			bits |= group.a | group.b | group.c | group.d;
		}
		if (bits)
			break;
	}
	return end;
}

struct scan {
	const bool *suspect;
	const uint32_t *end;
	uint32_t forbidden;
};

/* NULL if none of these words starts a forbidden instruction. */
static __attribute__((noinline)) const uint32_t *look_closely(const struct scan *scan,
							      const uint32_t *words, size_t count)
{
	for (const uint32_t *word = words; word != words + count; word++) {
		if (__builtin_expect(scan->suspect[*word >> TOP_SHIFT], 0) &&
		    (classify_word(word, scan->end) & scan->forbidden))
			return word;
	}
	return NULL;
}

/* A million words lie on the way to every boot, and the table passes over nearly all. */
static const uint32_t *first_forbidden(const struct scan *scan, const uint32_t *next)
{
	const bool *suspect = scan->suspect;
	const uint32_t *found = NULL;

#pragma GCC unroll 16
	for (size_t left = (size_t)(scan->end - next) / GROUP; left; left--) {
		struct group group = take_group(&next);
		int suspects = suspect[group.a >> TOP_SHIFT] + suspect[group.b >> TOP_SHIFT] +
			       suspect[group.c >> TOP_SHIFT] + suspect[group.d >> TOP_SHIFT];

		if (__builtin_expect(suspects, 0) &&
		    (found = look_closely(scan, next - GROUP, GROUP)))
			return found;
	}
	return look_closely(scan, next, (size_t)(scan->end - next));
}

size_t scan_find(const uint32_t *text, size_t count, uint32_t forbidden)
{
	if (!forbidden)
		return count;

	struct scan scan = {suspect_tops(), before_padding(text, text + count), forbidden};
	const uint32_t *found = first_forbidden(&scan, text);

	return found ? (size_t)(found - text) : count;
}
