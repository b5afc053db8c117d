// SPDX-License-Identifier: BSD-3-Clause
/* Caches, TLBs, the firmware conduit, and how far 32 bits reach. */
#include "arm.h"
#include "machine.h"

#define GIB BIT(30)

/* The monitor sees RAM at its physical address under TTBR0, so only what lies below the split. */
void deny_what_is_out_of_reach(const struct ranges *ram)
{
	phys_t split = manifest.kernel.split;

	require(split == 2 * GIB || split == 3 * GIB,
		"the kernel's memory split leaves TTBR1 unused: build it with VMSPLIT_3G", split);
	require(kernel_image() < split,
		"RAM lies above the kernel's memory split, which leaves TTBR1 unused",
		kernel_image());
	require(manifest.console.base < split, "the console lies above the kernel's memory split",
		manifest.console.base);
	for (size_t i = 0; i < ram->count; i++) {
		struct range bank = ram->at[i];

		ranges_add(&monitor.denied,
			   (struct range){bank.start > split ? bank.start : split, bank.end});
	}
}

/* Not inlined: the compiler cannot tell how long a .rept is, and would misplace its literals. */
NOINLINE void arch_zero_frame(phys_t frame)
{
	uint32_t *words = arch_memory(frame);

	__asm__ volatile(".irp n, 2, 3, 4, 5, 6, 7, 8, 9; mov r\\n, #0; .endr\n"
			 "1: .rept 16; stm %0!, {r2-r9}; .endr\n"
			 "cmp %0, %1; bne 1b; dsb ishst"
			 : "+&r"(words)
			 : "r"(words + PAGE_SIZE / sizeof(*words))
			 : "r2", "r3", "r4", "r5", "r6", "r7", "r8", "r9", "cc", "memory");
}

void arch_flush_tlb(void)
{
	INSTRUCTIONS("dsb ishst");
	WRITE_REGISTER(TLBIALLIS, 0);
	INSTRUCTIONS("dsb ish; isb");
}

void arch_flush_asid(uint32_t asid)
{
	INSTRUCTIONS("dsb ishst");
	WRITE_REGISTER(TLBIASIDIS, asid & ASID_MASK);
	INSTRUCTIONS("dsb ish");
}

void arch_flush_asid_here(uint32_t asid)
{
	WRITE_REGISTER(TLBIASID, asid & ASID_MASK);
	INSTRUCTIONS("dsb nsh");
}

static uint32_t cache_line(void)
{
	return 4U << FIELD(READ_REGISTER(CTR), 16, 4);
}

/* For what a CPU will read, or run, with its MMU off. */
void clean_to_memory(struct range range)
{
	uint32_t line = cache_line();

	for (uint32_t at = (uint32_t)range.start & -line; at < (uint32_t)range.end; at += line)
		WRITE_REGISTER(DCCIMVAC, at);
	INSTRUCTIONS("dsb sy");
	discard_instructions();
}

/* For whole pages that were written with the MMU off, and will be read with it on. */
void discard_cached(struct range range)
{
	uint32_t line = cache_line();

	INSTRUCTIONS("dsb sy");
	for (uint32_t at = (uint32_t)range.start; at < (uint32_t)range.end; at += line)
		WRITE_REGISTER(DCIMVAC, at);
	INSTRUCTIONS("dsb sy");
}

/* The branch predictors too. */
void discard_instructions(void)
{
	WRITE_REGISTER(ICIALLUIS, 0);
	INSTRUCTIONS("dsb ish; isb");
}

/* Linux starts by discarding the first-level cache, dirty lines and all. */
void prepare_caches_for_kernel(struct range arena, struct range data)
{
	/* Linux writes tables here with the MMU off, and moving it may have cached the place. */
	clean_to_memory((struct range){kernel_image() - KERNEL_HEADROOM, kernel_image()});
	clean_to_memory(monitor.kernel.shared);
	clean_to_memory(monitor.kernel.service_pages);
	clean_to_memory(arena);
	clean_to_memory(data);
}

void arch_call_firmware(uintptr_t arguments[FIRMWARE_ARGUMENTS])
{
	__asm__ volatile("ldm %0, {r0-r7}\n"
			 "cmp %1, #0; bne 1f; smc #0; b 2f\n"
			 "1: hvc #0\n"
			 "2: stm %0, {r0-r3}"
			 :
			 : "r"(arguments), "r"((uint32_t)firmware_by_hvc)
			 : "r0", "r1", "r2", "r3", "r4", "r5", "r6", "r7", "cc", "memory");
}

uint64_t arch_now(void)
{
	INSTRUCTIONS("isb");
	return READ_PAIR(CNTVCT);
}
