// SPDX-License-Identifier: BSD-3-Clause
/* ARMv7's seal and traps. The syndromes are written out again here, from the architecture. */
#include "stand_ins.h"

#define GIB 0x40000000U
#define PC 0x1000U
#define CLASS(number) ((uint32_t)(number) << 26)
#define MCR(crn, crm, opc2, source) \
	(CLASS(0x03) | (opc2) << 17 | (crn) << 10 | (source) << 5 | (crm) << 1)
#define MCRR(opc1, crm, low, high) \
	(CLASS(0x04) | (opc1) << 16 | (high) << 10 | (low) << 5 | (crm) << 1)
#define READ 1U

void handle_trap(struct cpu *cpu, uintptr_t *r);

const uint32_t forbidden_instruction = 0xee0c0f10; /* mcr p15, 0, r0, c12, c0, 0 */

static uintptr_t r[16];

static void set_split(uint32_t gigabytes, phys_t root)
{
	uint64_t *slots = arch_memory(root);

	given.kernel.split = gigabytes * GIB;
	monitor.kernel.image_offset = given.kernel.split + KERNEL_HEADROOM - kernel_image();
	REGISTER_AT(TTBCR) = 0xb5003500 | (gigabytes - 1) << 16;
	REGISTER_AT(TTBR1) = root + (gigabytes == 2 ? 16 : 4 * PAGE_SIZE);
	if (gigabytes == 3)
		slots[3] = REGISTER_AT(TTBR1) | DESC_LINK;
}

static phys_t first_tables(void)
{
	return kernel_image() - KERNEL_HEADROOM;
}

void set_good_controls(void)
{
	REGISTER_AT(MAIR0) = (uint32_t)MAIR;
	REGISTER_AT(MAIR1) = MAIR >> 32;
	set_split(3, first_tables());
	set_sctlr(SCTLR_RUNNING);
}

void set_sctlr(uint64_t value)
{
	REGISTER_AT(SCTLR) = value;
}

uint64_t sctlr_now(void)
{
	return REGISTER_AT(SCTLR);
}

uint64_t tcr_now(void)
{
	return REGISTER_AT(TTBCR);
}

uint64_t ttbr1_now(void)
{
	return REGISTER_AT(TTBR1);
}

TEST(the_seal_finds_the_root_among_the_kernels_first_tables)
{
	for (uint32_t gigabytes = 2; gigabytes <= 3; gigabytes++) {
		power_on();
		set_split(gigabytes, first_tables() + PAGE_SIZE);
		seal();
		EXPECT_EQ(monitor.kernel.root, first_tables() + PAGE_SIZE);
	}

	phys_t bad[] = {first_tables() + 8, first_tables() - PAGE_SIZE, monitor.kernel.rodata.end};

	for (size_t i = 0; i < COUNT_OF(bad); i++) {
		set_split(2, bad[i]);
		expect_stop(seal, "first tables");
	}
}

TEST(the_seal_needs_the_known_walk_the_roots_link_and_the_kernel_at_its_split)
{
	static const uint64_t changes[] = {DESC_NOT_BLOCK, PAGE_SIZE};

	for (size_t i = 0; i < COUNT_OF(changes); i++) {
		power_on();
		((uint64_t *)arch_memory(first_tables()))[3] ^= changes[i];
		expect_stop(seal, "root links");
	}
	power_on();
	REGISTER_AT(TTBCR) |= BIT(22); /* the ASID in TTBR1 */
	expect_stop(seal, "TTBCR");
	power_on();
	monitor.kernel.image_offset += BLOCK_SIZE;
	expect_stop(seal, "memory split");
}

/* Returns where the CPU goes on. */
static uint64_t trap(uint32_t mode, uint32_t syndrome)
{
	REGISTER_AT(spsr) = mode;
	REGISTER_AT(HSR) = syndrome;
	REGISTER_AT(elr_hyp) = PC;
	handle_trap(cpu, r);
	return REGISTER_AT(elr_hyp);
}

TEST(a_trapped_instruction_of_the_kernels_is_judged_and_skipped)
{
	power_on();
	seal();
	r[1] = USER_ROOT;
	r[2] = USER_ASID << 16;
	r[3] = tcr_now();
	EXPECT_EQ(trap(MODE_SVC, MCR(2, 0, 2, 3)), PC + 4);
	trap(MODE_SVC, MCRR(0, 2, 1, 2));
	EXPECT_EQ(take_refusal(), KEEL_OK);
	trap(MODE_SVC, MCRR(0, 2, 1, 3));
	EXPECT_EQ(take_refusal(), KEEL_NO_SUCH_SPACE);
	trap(MODE_SVC, MCR(7, 10, 2, 3));
	EXPECT_EQ(take_refusal(), KEEL_SET_WAY);

	REGISTER_AT(ACTLR) = 0x41;
	trap(MODE_SVC, MCR(1, 0, 1, 1) | READ);
	trap(MODE_SVC, MCR(12, 0, 0, 2) | READ);
	EXPECT(take_refusal() == KEEL_OK && r[1] == 0x41 && r[2] == kernel_vectors());
	trap(MODE_SVC, MCR(15, 0, 0, 3) | READ);
	EXPECT(take_refusal() == KEEL_FIXED_REGISTER && r[3] == 0);
	EXPECT(!notes.firmware_calls && !notes.stage2_fault);
}

TEST(a_firmware_call_is_relayed_and_returns_to_the_next_instruction)
{
	power_on();
	EXPECT_EQ(trap(MODE_SVC, CLASS(0x12)), PC);
	EXPECT_EQ(trap(MODE_SVC, CLASS(0x13)), PC + 4);
	EXPECT_EQ(notes.firmware_calls, 2);
}

TEST(any_other_trap_becomes_the_kernels_own_exception)
{
	power_on();
	seal();
	REGISTER_AT(HPFAR) = 0x12340;
	REGISTER_AT(HDFAR) = 0xffff567;
	REGISTER_AT(HIFAR) = 0xffff890;
	EXPECT_EQ(trap(MODE_USR, MCR(2, 0, 2, 3)), kernel_vectors() + 0x4);
	EXPECT_EQ(trap(MODE_SVC, CLASS(0x07)), kernel_vectors() + 0x4);
	EXPECT(take_refusal() == KEEL_OK && !notes.stage2_fault);
	EXPECT_EQ(REGISTER_AT(spsr_cxsf) & MODE_BITS, MODE_UND);

	EXPECT_EQ(trap(MODE_SVC, CLASS(0x20)), kernel_vectors() + 0xc);
	EXPECT(notes.stage2_fault == 0x1234890 && REGISTER_AT(IFAR) == 0xffff890);
	EXPECT_EQ(trap(MODE_SVC, CLASS(0x24)), kernel_vectors() + 0x10);
	EXPECT(notes.stage2_fault == 0x1234567 && REGISTER_AT(DFAR) == 0xffff567);
	EXPECT_EQ(REGISTER_AT(spsr_cxsf) & MODE_BITS, MODE_ABT);
}
