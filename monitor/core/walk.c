// SPDX-License-Identifier: BSD-3-Clause
#include "walk.h"

#include "arch.h"

struct walk walk_start(phys_t root, unsigned int last_level)
{
	return (struct walk){
		.level = ROOT_LEVEL, .last_level = last_level, .path = {[ROOT_LEVEL] = root}};
}

/* Steps past this many entries, and up out of every table which that finishes. */
static bool advance(struct walk *walk, uint64_t entries)
{
	walk->address += entries * level_size(walk->level);
	while (slot_index(walk->address, walk->level) == 0) {
		if (walk->level == ROOT_LEVEL)
			return false;
		walk->level--;
	}
	return true;
}

bool walk_next(struct walk *walk)
{
	if (walk->slot) {
		if (walk->level < walk->last_level && desc_is_link(*walk->slot, walk->level))
			walk->path[++walk->level] = desc_address(*walk->slot);
		else if (!advance(walk, 1))
			return false;
	}
	for (;;) {
		uint64_t *slots = arch_memory(walk->path[walk->level]);
		size_t first = slot_index(walk->address, walk->level);
		size_t index = first;

		while (index < TABLE_SLOTS && !(slots[index] & DESC_VALID))
			index++;
		if (index < TABLE_SLOTS) {
			walk->address += (index - first) * level_size(walk->level);
			walk->table = walk->path[walk->level];
			walk->slot = &slots[index];
			return true;
		}
		if (!advance(walk, index - first))
			return false;
	}
}

void walk_skip(struct walk *walk, size_t entries)
{
	walk->slot += entries;
	walk->address += entries * level_size(walk->level);
}
