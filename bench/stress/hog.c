// SPDX-License-Identifier: BSD-3-Clause
/*
 * hog pages|tables|both MIB [COMMAND...]: takes that much memory, as data or as page tables, then
 * runs the command. `both` takes it as tables, frees all but a scattered few, and takes it again as
 * data. It volunteers for the OOM killer.
 */
#include <string.h>
#include <sys/mman.h>

#include "memory.h"

#define SPAN_FOR_EACH_KEPT (128 * BLOCK_SIZE)

static void take_tables(size_t size, bool keep_all)
{
	size_t span = size / PAGE_SIZE * BLOCK_SIZE;
	char *memory = map_aligned(span, BLOCK_SIZE, MADV_NOHUGEPAGE);

	/* A read maps the zero page, so it costs a table and nothing else. */
	for (size_t offset = 0; offset < span; offset += BLOCK_SIZE)
		require(((volatile char *)memory)[offset] == 0, "fresh memory is not zero");
	for (size_t offset = 0; !keep_all && offset < span; offset += SPAN_FOR_EACH_KEPT)
		require(munmap(memory + offset, SPAN_FOR_EACH_KEPT - BLOCK_SIZE) == 0, "munmap");
}

int main(int argc, char **argv)
{
	size_t size = number_argument(argc, argv, 2) * MIB;
	bool pages = strcmp(argv[1], "tables") != 0;
	bool tables = strcmp(argv[1], "pages") != 0;

	set_oom_score("1000");
	if (tables)
		take_tables(size, !pages);
	if (pages)
		write_pattern(map_aligned(size, BLOCK_SIZE, MADV_NOHUGEPAGE), size, 0);
	return argc > 3 ? await_status(start_command(&argv[3])) : 0;
}
