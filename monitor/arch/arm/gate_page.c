// SPDX-License-Identifier: BSD-3-Clause
/*
 * The gate lies in the kernel's text but is the monitor's code: the monitor copies it there at
 * boot, and at the lock checks it and scans all the rest.
 */
#include "arm.h"
#include "scan.h"

#define GATE_WORDS (PAGE_SIZE / sizeof(uint32_t))

static phys_t gate_page(void)
{
	return kernel_image() + manifest.kernel.gate;
}

uint64_t gate_address(void)
{
	return gate_page() + monitor.kernel.image_offset;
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
	size_t count = (size_t)(end - start) / sizeof(uint32_t);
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
	discard_instructions();
}
