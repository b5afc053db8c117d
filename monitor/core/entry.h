/* SPDX-License-Identifier: BSD-3-Clause */
/* Which bits a descriptor may have. The lock and later updates both judge by these. */
#ifndef CORE_ENTRY_H
#define CORE_ENTRY_H

#include "frame.h"

static inline bool link_bits_known(uint64_t descriptor)
{
	return !(descriptor &
		 ~(DESC_LINK | DESC_ADDRESS | DESC_TABLE_NO_EXEC | DESC_LINK_SOFTWARE));
}

/* Contiguous hints are not among these, so a leaf never covers more than it says. */
#define LEAF_ATTRIBUTES (DESC_PERMISSIONS | DESC_INDEX | DESC_NOT_GLOBAL)

/* A dirty line that one CPU kept to itself could be written back after the frame became a table. */
#define LEAF_REQUIRED (DESC_VALID | DESC_INNER_SHAREABLE)

static inline bool leaf_bits_known(uint64_t descriptor, unsigned int level)
{
	uint64_t optional = LEAF_ATTRIBUTES | align_down(DESC_ADDRESS, level_size(level));
	uint64_t required = level == PAGE_LEVEL ? LEAF_REQUIRED | DESC_NOT_BLOCK : LEAF_REQUIRED;

	return level >= BLOCK_LEVEL && (descriptor & ~optional) == required;
}

/* With any other memory type, a reader and a walker could see different bytes in one frame. */
static inline bool leaf_is_cached(uint64_t descriptor)
{
	uint64_t index = (descriptor & DESC_INDEX) >> DESC_INDEX_SHIFT;

	return monitor.kernel.normal_indices & BIT(index);
}

/* Judges a leaf that is not kernel text, whatever it maps, for a table of this type. */
static inline enum keel_status leaf_check_bits(uint64_t descriptor, uint32_t table)
{
	if (!leaf_bits_known(descriptor, table & FRAME_LEVEL))
		return KEEL_UNKNOWN_BITS;
	if (table & FRAME_KERNEL_HALF) {
		if (!(descriptor & KERNEL_LEAF_NO_EXEC))
			return KEEL_NEW_CODE;
		if ((descriptor & (DESC_USER | KERNEL_LEAF_ALWAYS)) != KERNEL_LEAF_ALWAYS)
			return KEEL_USER_ACCESS;
		return KEEL_OK;
	}
	if (!(descriptor & DESC_KERNEL_NO_EXEC))
		return KEEL_USER_CODE;
	return descriptor & DESC_NOT_GLOBAL ? KEEL_OK : KEEL_GLOBAL_USER_ENTRY;
}

/* Whether leaf_check_bits() accepts this in a user table at the last level, in one comparison. */
static inline bool is_plain_user_page(uint64_t descriptor)
{
	uint64_t required = LEAF_REQUIRED | DESC_NOT_BLOCK | DESC_KERNEL_NO_EXEC | DESC_NOT_GLOBAL;

	return (descriptor & (required | ~(LEAF_ATTRIBUTES | DESC_ADDRESS))) == required;
}

#endif
