// SPDX-License-Identifier: BSD-3-Clause
/* Room for the note. It is alone here so that no reader is compiled knowing its contents. */
#include "metadata.h"

__attribute__((section(".note.trellis"), aligned(4))) const struct metadata __trellis_metadata = {
	.owner_size = sizeof(METADATA_OWNER),
	.size = sizeof(struct metadata) - __builtin_offsetof(struct metadata, heap_size),
	.owner = METADATA_OWNER,
};

/* A first word for each segment, so that none is empty once unused sections are dropped. */
__asm__(".irp level, 0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15\n"
	".pushsection .text.trellis.\\level, \"ax\"\n"
	".word 0\n"
	".popsection\n"
	".pushsection .data.trellis.\\level, \"aw\"\n"
	".word 0\n"
	".popsection\n"
	".endr");
