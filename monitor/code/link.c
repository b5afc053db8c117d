// SPDX-License-Identifier: BSD-3-Clause
#include "link.h"

static phys_t last_word(const struct linker *linker)
{
	return linker->pages[linker->page].frame + linker->used - WORD_SIZE;
}

/* The kernel places the sections. Only moving on keeps it from laying one over another. */
static enum keel_status add_word(struct linker *linker, uint32_t word)
{
	size_t offset = (size_t)(linker->next % PAGE_SIZE);
	size_t page = linker->page;

	while (page < linker->page_count && linker->pages[page].address != linker->next - offset)
		page++;
	if (page == linker->page_count || offset % WORD_SIZE ||
	    (page == linker->page && offset < linker->used))
		return KEEL_CODE_MISPLACED;
	linker->page = page;
	linker->used = offset + WORD_SIZE;
	linker->next += WORD_SIZE;
	*(uint32_t *)arch_memory(last_word(linker)) = word;
	return KEEL_OK;
}

static enum keel_status add_text(struct linker *linker, const struct keel_record *record)
{
	enum keel_status status =
		record->detail > COUNT_OF(record->words) ? KEEL_CODE_MALFORMED : KEEL_OK;

	for (size_t i = 0; i < record->detail && status == KEEL_OK; i++)
		status = add_word(linker, record->words[i]);
	return status;
}

/* Every relocation is one or two of these: some bits of a sum go into the last word. */
static enum keel_status fill_field(const struct linker *linker, const struct keel_record *record)
{
	uint32_t from = record->words[1] & 0xff;
	uint32_t width = record->words[1] >> 8 & 0xff;
	uint32_t to = record->words[1] >> 16;
	uint32_t condition = record->words[2];

	if (!linker->used || !width || from + width > 64 || to + width > 32 ||
	    condition >= linker->base_count)
		return KEEL_CODE_MALFORMED;
	if (condition != KEEL_BASE_ZERO && !linker->bases[condition])
		return KEEL_OK;

	uint64_t place = linker->pages[linker->page].address + linker->used - WORD_SIZE;
	uint64_t value = linker->bases[record->base] + (uint64_t)(int32_t)record->words[0];

	if (record->detail & KEEL_FIELD_RELATIVE)
		value -= record->detail & KEEL_FIELD_PAGES ? align_down(place, PAGE_SIZE) : place;

	uint32_t sign = from + width - 1;
	bool fits = !(value >> sign) || !(~value >> sign);
	uint32_t mask = (uint32_t)(BIT(width) - 1) << to;
	uint32_t *word = arch_memory(last_word(linker));

	if (!fits && (record->detail & KEEL_FIELD_MUST_FIT))
		return KEEL_CODE_MISPLACED;
	if (fits || !(record->detail & KEEL_FIELD_IF_FITS))
		*word = (*word & ~mask) | ((uint32_t)(value >> from) << to & mask);
	return KEEL_OK;
}

enum keel_status link_record(struct linker *linker, const struct keel_record *record)
{
	if (record->base >= linker->base_count)
		return KEEL_CODE_MALFORMED;

	switch (record->kind) {
	case KEEL_RECORD_BASE: /* tells the kernel what to add */
		return KEEL_OK;
	case KEEL_RECORD_SECTION:
		linker->next = linker->bases[record->base];
		return KEEL_OK;
	case KEEL_RECORD_TEXT:
		return add_text(linker, record);
	case KEEL_RECORD_FIELD:
		return fill_field(linker, record);
	case KEEL_RECORD_SITE:
		return linker->used ? text_add_site(last_word(linker), record->words[0])
				    : KEEL_CODE_MALFORMED;
	default:
		return KEEL_CODE_MALFORMED;
	}
}
