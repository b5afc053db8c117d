/* SPDX-License-Identifier: BSD-3-Clause */
/* The long descriptor format with 4 KiB pages, which ARMv8 and ARMv7's LPAE share. */
#ifndef CORE_DESCRIPTOR_H
#define CORE_DESCRIPTOR_H

#include "base.h"

#define TABLE_SLOTS 512U
#define BLOCK_LEVEL 2U /* the only level at which the kernel may have blocks */
#define PAGE_LEVEL 3U
#define BLOCK_SIZE (TABLE_SLOTS * PAGE_SIZE)

#define DESC_VALID BIT(0)
#define DESC_NOT_BLOCK BIT(1) /* a page at the last level, a table above it */
#define DESC_INDEX_SHIFT 2
#define DESC_INDEX (UINT64_C(7) << DESC_INDEX_SHIFT)
#define DESC_USER BIT(6)
#define DESC_READ_ONLY BIT(7)
#define DESC_INNER_SHAREABLE (BIT(8) | BIT(9))
#define DESC_ACCESSED BIT(10)
#define DESC_NOT_GLOBAL BIT(11)
#define DESC_KERNEL_NO_EXEC BIT(53)
#define DESC_USER_NO_EXEC BIT(54)
#define DESC_TABLE_NO_EXEC (BIT(59) | BIT(60))

/* What may change in a live entry with no break in between. */
#define DESC_PERMISSIONS                                                                   \
	(DESC_USER | DESC_READ_ONLY | DESC_ACCESSED | DESC_GUARDED | DESC_KERNEL_NO_EXEC | \
	 DESC_USER_NO_EXEC | DESC_SOFTWARE)

#define DESC_LINK (DESC_VALID | DESC_NOT_BLOCK)

static inline unsigned int level_shift(unsigned int level)
{
	return PAGE_SHIFT + 9 * (PAGE_LEVEL - level);
}

static inline uint64_t level_size(unsigned int level)
{
	return BIT(level_shift(level));
}

static inline size_t slot_index(uint64_t address, unsigned int level)
{
	return (address >> level_shift(level)) % TABLE_SLOTS;
}

/* In one word, which saves a 32-bit CPU an instruction. */
static inline bool desc_is_valid(uint64_t descriptor)
{
	return (uint32_t)descriptor & 1;
}

static inline phys_t desc_address(uint64_t descriptor)
{
	return descriptor & DESC_ADDRESS;
}

static inline bool desc_is_link(uint64_t descriptor, unsigned int level)
{
	return level < PAGE_LEVEL && (descriptor & DESC_LINK) == DESC_LINK;
}

#endif
