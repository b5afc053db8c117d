// SPDX-License-Identifier: BSD-3-Clause
/* What monitor/arch/arm checks on both architectures. */
#include "stand_ins.h"

#define WRITE(which, value) arch_write_register(cpu, KEEL_REGISTER_##which, value).status

TEST(the_seal_needs_the_mmu_the_caches_and_the_layouts_memory_type)
{
	static const uint64_t bad[] = {SCTLR_RUNNING ^ SCTLR_MMU, SCTLR_RUNNING ^ SCTLR_DATA_CACHE,
				       SCTLR_RUNNING | SCTLR_BIG_ENDIAN};

	for (size_t i = 0; i < COUNT_OF(bad); i++) {
		power_on();
		set_sctlr(bad[i]);
		expect_stop(seal, "SCTLR");
	}
	power_on();
	given.kernel.normal_memory_index = 0;
	expect_stop(seal, "MAIR");
	power_on();
	seal();
	EXPECT_EQ(monitor.kernel.normal_indices, BIT(1));
}

TEST(a_fixed_register_takes_only_the_value_that_it_has)
{
	power_on();
	seal();
	for (uint64_t change = 0; change <= 1; change++) {
		uintptr_t fixed = change ? KEEL_FIXED_REGISTER : KEEL_OK;

		EXPECT_EQ(WRITE(TTBR1, ttbr1_now() ^ change), fixed);
		EXPECT_EQ(WRITE(TCR, tcr_now() ^ change), fixed);
		EXPECT_EQ(WRITE(MAIR, MAIR ^ change), fixed);
		EXPECT_EQ(WRITE(SCTLR, SCTLR_RUNNING ^ change), fixed);
		EXPECT_EQ(WRITE(VBAR, kernel_vectors() ^ change),
			  change ? KEEL_FIXED_VECTORS : KEEL_OK);
		EXPECT_EQ(WRITE(TTBR0, ttbr0_for(USER_ROOT, USER_ASID ^ change)),
			  change ? KEEL_NO_SUCH_SPACE : KEEL_OK);
	}
	EXPECT_EQ(WRITE(OTHER, 0), KEEL_FIXED_REGISTER);
	EXPECT(sctlr_now() == SCTLR_RUNNING && !notes.switches_to_empty);

	EXPECT_EQ(WRITE(SCTLR, SCTLR_RUNNING | SCTLR_KERNELS_OWN), KEEL_OK);
	EXPECT_EQ(sctlr_now(), SCTLR_RUNNING | SCTLR_KERNELS_OWN);
	EXPECT_EQ(WRITE(TTBR0, monitor.kernel.empty_root), KEEL_OK);
	EXPECT_EQ(notes.switches_to_empty, 1);
}

TEST(the_lock_needs_the_gate_whole_and_nothing_forbidden_around_it)
{
	const size_t page = PAGE_SIZE / sizeof(uint32_t);
	const size_t places[] = {0, page - 1, 2 * page, TEXT_PAGES * page - 1};

	power_on();
	gate_install();
	arch_admit_text();
	EXPECT_EQ(notes.instruction_discards, 1);

	uint32_t *text = arch_memory(kernel_image());

	for (size_t i = 0; i < COUNT_OF(places); i++) {
		text[places[i]] = forbidden_instruction;
		expect_stop(arch_admit_text, "forbidden instruction");
		text[places[i]] = 0;
	}
	text[2 * page - 1] ^= 1;
	expect_stop(arch_admit_text, "gate has been changed");
}

TEST(later_code_is_judged_by_the_same_scanner)
{
	EXPECT(arch_allows_code(0, 0));
	EXPECT(!arch_allows_code(forbidden_instruction, 0));
}
