// SPDX-License-Identifier: GPL-2.0-only
#include <linux/libfdt.h>
#include <linux/memblock.h>
#include <linux/of_fdt.h>

#include <asm/mmu_context.h>
#include <asm/setup.h>

#include "internal.h"

void __init keel_find_boot_memory(struct keel_boot_memory *memory)
{
	if (rodata_full)
		pr_warn("keel: rodata=full is ignored: the monitor maps memory by blocks\n");
	rodata_full = false;

	memory->block = memblock_phys_alloc(PMD_SIZE, PMD_SIZE);
	if (!memory->block)
		panic("keel: no free block of memory for the first tables");
	memory->tables = (struct keel_extent){memory->block, memory->block};
	memory->tree.start = round_down(__fdt_pointer, PMD_SIZE);
	memory->tree.end = round_up(__fdt_pointer + fdt_totalsize(initial_boot_params), PMD_SIZE);
}
