// SPDX-License-Identifier: GPL-2.0-only
#include <linux/memblock.h>

#include <asm/sections.h>

#include "internal.h"

#define FIRST_TABLES_SIZE (PAGE_SIZE * (1 + PTRS_PER_PGD))

extern unsigned int __atags_pointer;

static bool __init is_taken(phys_addr_t start, phys_addr_t end)
{
	return memblock_is_region_reserved(start, end - start);
}

/* head.S made its tables in the block below the text. The rest of it is padding and spent code. */
void __init keel_find_boot_memory(struct keel_boot_memory *memory)
{
	memory->tables.start = __pa(swapper_pg_dir);
	memory->tables.end = memory->tables.start + FIRST_TABLES_SIZE;
	memory->block = round_down(memory->tables.start, PMD_SIZE);
	if (is_taken(memory->block, memory->tables.start) ||
	    is_taken(memory->tables.end, memory->block + PMD_SIZE))
		panic("keel: memory is reserved in the block that holds the first tables");
	memblock_reserve(memory->block, PMD_SIZE);

	/* The tree follows the image, whose last block may not be split either: CPUs wait in it. */
	memory->tree.start = round_down(__pa(_end) - 1, PMD_SIZE);
	memory->tree.end = round_down(__atags_pointer, PMD_SIZE) + FDT_FIXED_SIZE;
}
