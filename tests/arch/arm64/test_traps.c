// SPDX-License-Identifier: BSD-3-Clause
/* arm64's seal and traps. The syndromes are written out again here, from the architecture. */
#include "stand_ins.h"

#define TCR UINT64_C(0x12b5103510)
#define PC UINT64_C(0x1000)
#define AT_EL1 0x5U
#define AT_EL0 0x0U
#define IN_AARCH32 0x17U

#define CLASS(number) ((uint64_t)(number) << 26)
#define SYSTEM(op0, crn, crm, op2, source) \
	(CLASS(0x18) | (op0) << 20 | (op2) << 17 | (crn) << 10 | (source) << 5 | (crm) << 1)
#define READ 1U

void handle_trap(uintptr_t *x, struct cpu *cpu);

const uint32_t forbidden_instruction = 0xd518c000; /* msr vbar_el1, x0 */

static uintptr_t x[32]; /* the last is beyond the frame */

void set_good_controls(void)
{
	monitor.kernel.image_offset = UINT64_C(0xffff800000000000);
	REGISTER_AT(mair_el1) = MAIR;
	REGISTER_AT(tcr_el1) = TCR;
	REGISTER_AT(ttbr1_el1) = monitor.kernel.rodata.start;
	REGISTER_AT(vbar_el1) = kernel_vectors();
	set_sctlr(SCTLR_RUNNING);
}

void set_sctlr(uint64_t value)
{
	REGISTER_AT(sctlr_el1) = value;
}

uint64_t sctlr_now(void)
{
	return REGISTER_AT(sctlr_el1);
}

uint64_t tcr_now(void)
{
	return REGISTER_AT(tcr_el1);
}

uint64_t ttbr1_now(void)
{
	return REGISTER_AT(ttbr1_el1);
}

static void expect_seal_stops(const char *name, uint64_t added, const char *words)
{
	power_on();
	*register_named_as(name) += added;
	expect_stop(seal, words);
}

TEST(the_seal_needs_the_known_walk_a_root_in_read_only_data_and_the_vectors)
{
	expect_seal_stops("tcr_el1", BIT(22), "TCR"); /* the ASID in TTBR1 */
	expect_seal_stops("ttbr1_el1", 1, "TTBR1");
	expect_seal_stops("ttbr1_el1", -PAGE_SIZE, "TTBR1");
	expect_seal_stops("vbar_el1", VECTORS, "VBAR");
}

/* Returns where the CPU goes on. */
static uint64_t trap(uint64_t state, uint64_t syndrome)
{
	REGISTER_AT(spsr_el2) = state;
	REGISTER_AT(esr_el2) = syndrome;
	REGISTER_AT(elr_el2) = PC;
	handle_trap(x, cpu);
	return REGISTER_AT(elr_el2);
}

TEST(a_trapped_instruction_of_the_kernels_is_judged_and_skipped)
{
	power_on();
	seal();
	x[3] = x[31] = TCR;
	EXPECT_EQ(trap(AT_EL1, SYSTEM(3, 2, 0, 2, 3)), PC + 4);
	EXPECT(take_refusal() == KEEL_OK && x[3] == TCR);
	trap(AT_EL1, SYSTEM(3, 2, 0, 2, 31));
	EXPECT_EQ(take_refusal(), KEEL_FIXED_REGISTER);
	trap(AT_EL1, SYSTEM(1, 7, 6, 2, 3));
	EXPECT_EQ(take_refusal(), KEEL_SET_WAY);
	trap(AT_EL1, SYSTEM(3, 15, 2, 0, 31) | READ);
	trap(AT_EL1, SYSTEM(3, 15, 2, 0, 3) | READ);
	EXPECT(take_refusal() == KEEL_FIXED_REGISTER && x[3] == 0 && x[31] == TCR);
	EXPECT(!notes.firmware_calls && !notes.stage2_fault);
}

TEST(a_firmware_call_is_relayed_and_returns_to_the_next_instruction)
{
	power_on();
	EXPECT_EQ(trap(AT_EL1, CLASS(0x16)), PC);
	EXPECT_EQ(trap(AT_EL1, CLASS(0x17)), PC + 4);
	EXPECT_EQ(notes.firmware_calls, 2);
}

TEST(any_other_trap_becomes_the_kernels_own_exception)
{
	power_on();
	seal();
	REGISTER_AT(hpfar_el2) = 0x12340;
	REGISTER_AT(far_el2) = 0xffff567;
	EXPECT_EQ(trap(AT_EL0, SYSTEM(3, 2, 0, 2, 3)), kernel_vectors() + 0x400);
	EXPECT_EQ(trap(IN_AARCH32, CLASS(0x03)), kernel_vectors() + 0x600);
	EXPECT_EQ(trap(AT_EL1, CLASS(0x07)), kernel_vectors() + 0x200);
	EXPECT_EQ(REGISTER_AT(esr_el1) >> 26, 0);
	EXPECT(take_refusal() == KEEL_OK && !notes.stage2_fault);
	for (uint64_t class = 0x20; class <= 0x24; class += 4) {
		EXPECT_EQ(trap(AT_EL1, CLASS(class)), kernel_vectors() + 0x200);
		EXPECT_EQ(REGISTER_AT(esr_el1) >> 26, class + 1);
	}
	EXPECT_EQ(notes.stage2_fault, 0x1234567);
}
