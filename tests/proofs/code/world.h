/* SPDX-License-Identifier: BSD-3-Clause */
/*
 * The shipped KEEL_CALL_CODE on four pages of addresses, each of two words. The first is the
 * kernel's text. The scanner is any function of two words to which a second word of 0 is harmless.
 */
#ifndef CODE_WORLD_H
#define CODE_WORLD_H

#include "bytes.h"
#include "crypto.h"

#include "frame.c"
#include "link.c"
#include "load.c"
#include "text.c"

#define WINDOW UINT64_C(0x80000000)
#define PAGES 4
#define WORDS 2
#define TEXT_FRAME 0
#define CODE_FRAMES 3 /* from 1 */
#define TABLE_FRAME (CODE_FRAMES + 1)

static uint32_t frames[TABLE_FRAME + 1];
static uint32_t words_0[WORDS], words_1[WORDS], words_2[WORDS], words_3[WORDS];
static uint64_t leaf_0, leaf_1, leaf_2, leaf_3;
static struct code_authority manifest;
static uint8_t kernel_sha256[32];
static struct cpu caller;

uint8_t __CPROVER_uninterpreted_allows(uint32_t word, uint32_t next);

static uint32_t *words_of(uint64_t frame)
{
	return frame == 1 ? words_1 : frame == 2 ? words_2 : frame == 3 ? words_3 : words_0;
}

static uint64_t *leaf_of(uint64_t page)
{
	return page == 1 ? &leaf_1 : page == 2 ? &leaf_2 : page == 3 ? &leaf_3 : &leaf_0;
}

bool arch_allows_code(uint32_t word, uint32_t next)
{
	return __CPROVER_uninterpreted_allows(word, 0) &&
	       __CPROVER_uninterpreted_allows(word, next);
}

/* These two stand in for the walk to one table of leaves, by links that never change. */
phys_t one_leaf_table(uint64_t address)
{
	return monitor.phase == PHASE_LOCKED && address - WINDOW < PAGES * PAGE_SIZE
		       ? TABLE_FRAME * PAGE_SIZE
		       : NOWHERE;
}

uint64_t *one_slot(phys_t table, uint64_t address, unsigned int level)
{
	PROVE(table == TABLE_FRAME * PAGE_SIZE && level == PAGE_LEVEL,
	      "only the table of leaves is used");
	return leaf_of(address >> PAGE_SHIFT & (PAGES - 1));
}

void *arch_memory(phys_t address)
{
	uint64_t frame = address >> PAGE_SHIFT;

	PROVE(!(address & (WORD_SIZE - 1)) &&
		      (frame == TEXT_FRAME ||
		       (frame <= CODE_FRAMES && frames[frame] == FRAME_CODE)),
	      "only words of code are used");
	return words_of(frame) + (address & WORD_SIZE ? 1 : 0);
}

void arch_zero_frame(phys_t address)
{
	uint64_t frame = address >> PAGE_SHIFT;

	PROVE(frame >= 1 && frame <= CODE_FRAMES && (frames[frame] & FRAME_TYPE) == FRAME_FREE,
	      "only a free frame is zeroed");
	words_of(frame)[0] = 0;
	words_of(frame)[1] = 0;
}

void arch_flush_tlb(void)
{
}

void arch_code_changed(struct range range)
{
}

bool copy_from_kernel(void *to, phys_t from, uint64_t size)
{
	PROVE(to == load.chunk ? size <= sizeof(load.chunk) : size == sizeof(struct signature),
	      "a copy fits");
	return ANY_BOOL(); /* both buffers are arbitrary already */
}

#endif
