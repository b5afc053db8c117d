// SPDX-License-Identifier: BSD-3-Clause
#include "map.h"

#include "arm.h"
#include "frame.h"
#include "log.h"
#include "machine.h"

#define TABLES_MAX 40

/* Readable, writable and cached: the weakest limit, which leaves all else to stage 1. */
#define STAGE2_OPEN (UINT64_C(0xfc) | DESC_INNER_SHAREABLE)

struct identity_map {
	uint64_t *root;
	unsigned int root_level;
};

static uint64_t tables[TABLES_MAX][TABLE_SLOTS] __attribute__((aligned(PAGE_SIZE)));
static size_t tables_used;

static uint64_t *new_table(void)
{
	if (tables_used == TABLES_MAX)
		arch_stop("the memory map is too fragmented for the monitor's tables", TABLES_MAX);
	return tables[tables_used++];
}

/* Maps as much from `start` as one table's leaves can, and returns where that ends. */
static phys_t map_leaves(struct identity_map map, phys_t start, phys_t end, uint64_t attributes)
{
	unsigned int level = map.root_level;
	uint64_t *slot = &map.root[start >> level_shift(level)];

	while (level == 0 || start % level_size(level) || end - start < level_size(level)) {
		if (!*slot)
			*slot = address_of(new_table()) | DESC_LINK;
		if (!desc_is_link(*slot, level))
			arch_stop("two memory ranges overlap", start);
		level++;
		slot = (uint64_t *)arch_memory(desc_address(*slot)) + slot_index(start, level);
	}
	attributes |= DESC_ACCESSED | (level == PAGE_LEVEL ? DESC_LINK : DESC_VALID);
	do {
		if (*slot)
			arch_stop("two memory ranges overlap", start);
		*slot++ = start | attributes;
		start += level_size(level);
	} while (end - start >= level_size(level) && slot_index(start, level) != 0);
	return start;
}

/* Narrows a piece to what comes before the first hole, or moves it past a hole at its start. */
static bool skip_hole(struct range *piece, const struct ranges *holes)
{
	const struct range *hole = NULL;

	while (holes && (hole = ranges_find(holes, *piece))) {
		if (hole->start <= piece->start) {
			piece->start = hole->end;
			return true;
		}
		piece->end = hole->start;
	}
	return false;
}

/* Maps the range, less any hole in the two lists, in the largest blocks that fit. */
static void map_range(struct identity_map map, struct range range, uint64_t attributes,
		      const struct ranges *holes, const struct ranges *more_holes)
{
	while (range.start < range.end) {
		struct range piece = range;

		if (!skip_hole(&piece, holes) && !skip_hole(&piece, more_holes)) {
			while (piece.start < piece.end)
				piece.start = map_leaves(map, piece.start, piece.end, attributes);
		}
		range.start = piece.start;
	}
}

void map_monitor(const struct memory_map *memory, struct range shared_with_optee)
{
	/* The kernel's own attribute indices, because in el1 mode the two share one MAIR. */
	uint64_t cached_index = manifest.kernel.normal_memory_index;
	uint64_t device_index = manifest.kernel.device_memory_index;
	uint64_t cached = mode_page_bits | DESC_INNER_SHAREABLE | cached_index << DESC_INDEX_SHIFT;
	uint64_t device = mode_page_bits | mode_no_exec | device_index << DESC_INDEX_SHIFT;
	struct range text = {address_of(monitor_start), address_of(monitor_text_end)};
	struct range rodata = {text.end, address_of(monitor_data_start)};
	phys_t console = align_down(manifest.console.base, PAGE_SIZE);
	struct identity_map map = {new_table(), ROOT_LEVEL};

	/* Even a speculative read of the secure world's memory can raise an error. */
	struct ranges holes = memory->unmanaged;

	ranges_add(&holes, (struct range){text.start, rodata.end});
	map_range(map, text, cached | DESC_READ_ONLY, NULL, NULL);
	map_range(map, rodata, cached | DESC_READ_ONLY | mode_no_exec, NULL, NULL);
	for (size_t i = 0; i < memory->ram.count; i++)
		map_range(map, memory->ram.at[i], cached | mode_no_exec, &holes, &monitor.denied);
	map_range(map, shared_with_optee, cached | mode_no_exec, NULL, NULL);
	map_range(map, (struct range){console, console + PAGE_SIZE}, device, NULL, NULL);
	mode_set_controls(MAIR_CACHED << 8 * cached_index, address_of(map.root));
}

phys_t map_stage2(const struct memory_map *memory)
{
	/* Two tables side by side at level 1, aligned as one wherever the image was loaded. */
	static uint64_t room[3][TABLE_SLOTS] __attribute__((aligned(PAGE_SIZE)));
	phys_t root = align_up(address_of(room), 2 * PAGE_SIZE);
	bool hide = check_enabled(KEEL_CHECK_STAGE2);

	map_range((struct identity_map){arch_memory(root), 1}, (struct range){0, BIT(STAGE2_BITS)},
		  STAGE2_OPEN, hide ? &memory->own : NULL, hide ? &monitor.denied : NULL);
	INSTRUCTIONS("dsb ishst");
	return root;
}

void log_stage2_fault(struct cpu *cpu, phys_t address)
{
	bool own = frame_state(address) == FRAME_MONITOR;

	refuse(cpu, own ? KEEL_MONITOR_MEMORY : KEEL_DENIED_MEMORY, address, 0, 0);
}
