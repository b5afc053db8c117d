// SPDX-License-Identifier: BSD-3-Clause
/*
 * The gate lies in the kernel's text but is the monitor's code: the monitor copies it there at
 * boot, and at the lock checks it and scans all the rest.
 */
#include "arm.h"
#include "scan.h"

#define GATE_WORDS (PAGE_SIZE / sizeof(uint32_t))
#define VECTOR_SIZE 0x80U

/* The template has two placeholders, each an instruction that points at itself. */
#define BRANCH 0x14000000U /* to the kernel's own vector of the same number */
#define ADRP 0x90000000U   /* of the records page */
#define ADRP_REGISTER 0x1fU

static phys_t gate_page(void)
{
	return kernel_image() + manifest.kernel.gate;
}

uint64_t gate_address(void)
{
	return gate_page() + monitor.kernel.image_offset;
}

static uint32_t gate_word(size_t index)
{
	uint32_t word = gate_template[index];
	uint32_t offset = (uint32_t)(index * sizeof(word));

	if (word == BRANCH) {
		uint32_t target = manifest.kernel.vectors + offset / VECTOR_SIZE * VECTOR_SIZE;

		return word | (uint32_t)FIELD(target - (manifest.kernel.gate + offset), 2, 26);
	}
	if ((word & ~ADRP_REGISTER) == ADRP) {
		uint32_t pages = (manifest.kernel.shared - manifest.kernel.gate) >> PAGE_SHIFT;

		return word | (pages & 3) << 29 | pages >> 2 << 5;
	}
	return word;
}

void gate_install(void)
{
	uint32_t *gate = arch_memory(gate_page());

	for (size_t i = 0; i < GATE_WORDS; i++)
		gate[i] = gate_word(i);
	clean_to_memory((struct range){gate_page(), gate_page() + PAGE_SIZE});
	clean_to_memory(monitor.kernel.shared);
}

static void scan(phys_t start, phys_t end)
{
	size_t count = (end - start) / sizeof(uint32_t);
	size_t found = scan_find(arch_memory(start), count, mode_forbidden);

	if (found < count && check_enabled(KEEL_CHECK_SCAN))
		arch_stop("the kernel's text holds a forbidden instruction",
			  start + found * sizeof(uint32_t) + monitor.kernel.image_offset);
}

void arch_admit_text(void)
{
	const uint32_t *gate = arch_memory(gate_page());

	for (size_t i = 0; i < GATE_WORDS; i++) {
		if (gate[i] != gate_word(i))
			arch_stop("the gate has been changed", i * sizeof(*gate));
	}
	scan(monitor.kernel.text.start, gate_page());
	scan(gate_page() + PAGE_SIZE, monitor.kernel.text.end);
	/* No CPU may go on running an older instruction than the one that was scanned. */
	INSTRUCTIONS("ic ialluis; dsb ish; isb");
}
