// SPDX-License-Identifier: BSD-3-Clause
/* Caches, TLBs and the firmware conduit. */
#include "arm.h"
#include "firmware.h"

void check_asid_size(void)
{
	if (FIELD(READ_REGISTER(id_aa64mmfr0_el1), 4, 4) != 2)
		arch_stop("R3 needs 16-bit ASIDs", READ_REGISTER(id_aa64mmfr0_el1));
}

void deny_what_is_out_of_reach(const struct ranges *ram)
{
	(void)ram; /* 48 bits reach all of it */
}

/* Not inlined: the compiler cannot tell how long a .rept is, and would misjudge its branches. */
NOINLINE void arch_zero_frame(phys_t frame)
{
	__asm__ volatile("1: .rept 64; stp xzr, xzr, [%0], #16; .endr\n"
			 "cmp %0, %1; b.ne 1b; dsb ishst"
			 : "+&r"(frame)
			 : "r"(frame + PAGE_SIZE)
			 : "cc", "memory");
}

void arch_flush_tlb(void)
{
	INSTRUCTIONS("dsb ishst; tlbi vmalle1is; dsb ish; isb");
}

void arch_flush_asid(uint32_t asid)
{
	__asm__ volatile("dsb ishst; tlbi aside1is, %0; dsb ish" ::"r"((uint64_t)asid << ASID_SHIFT)
			 : "memory");
}

void arch_flush_asid_here(uint32_t asid)
{
	__asm__ volatile(
		"dsb nshst; tlbi aside1, %0; dsb nsh; isb" ::"r"((uint64_t)asid << ASID_SHIFT)
		: "memory");
}

static uint64_t cache_line(void)
{
	return UINT64_C(4) << FIELD(READ_REGISTER(ctr_el0), 16, 4);
}

/* For what a CPU will read, or run, with its MMU off. */
void clean_to_memory(struct range range)
{
	uint64_t line = cache_line();

	for (phys_t address = align_down(range.start, line); address < range.end; address += line)
		__asm__ volatile("dc civac, %0" ::"r"(address) : "memory");
	INSTRUCTIONS("dsb sy");
	discard_instructions();
}

void discard_instructions(void)
{
	INSTRUCTIONS("ic ialluis; dsb ish; isb");
}

void prepare_caches_for_kernel(struct range arena, struct range data)
{
	(void)arena; /* Linux discards no line but its own */
	(void)data;
}

/* For whole pages that were written with the MMU off, and will be read with it on. */
void discard_cached(struct range range)
{
	uint64_t line = cache_line();

	INSTRUCTIONS("dsb sy");
	for (phys_t address = range.start; address < range.end; address += line)
		__asm__ volatile("dc ivac, %0" ::"r"(address) : "memory");
	INSTRUCTIONS("dsb sy");
}

void arch_call_firmware(uintptr_t arguments[FIRMWARE_ARGUMENTS])
{
	__asm__ volatile("ldp x0, x1, [%0]; ldp x2, x3, [%0, #16]\n"
			 "ldp x4, x5, [%0, #32]; ldp x6, x7, [%0, #48]\n"
			 "cbnz %w1, 1f; smc #0; b 2f\n"
			 "1: hvc #0\n"
			 "2: stp x0, x1, [%0]; stp x2, x3, [%0, #16]"
			 :
			 : "r"(arguments), "r"((uint32_t)firmware_by_hvc)
			 : "x0", "x1", "x2", "x3", "x4", "x5", "x6", "x7", "x8", "x9", "x10", "x11",
			   "x12", "x13", "x14", "x15", "x16", "x17", "memory");
}

uint64_t arch_now(void)
{
	INSTRUCTIONS("isb");
	return READ_REGISTER(cntvct_el0);
}
