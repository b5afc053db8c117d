// SPDX-License-Identifier: BSD-3-Clause
/* The monitor's linker alone, for ctypes: it follows a plan into one stretch of memory. */
#include <string.h>

#include "link.h"

#define TEXT_PAGES 64

uint8_t text[TEXT_PAGES * PAGE_SIZE];
uint32_t flips[TEXT_PAGES * PAGE_SIZE / WORD_SIZE]; /* the bits that each site flips */

void *arch_memory(phys_t address)
{
	return &text[address];
}

enum keel_status text_add_site(phys_t word, uint32_t other)
{
	flips[word / WORD_SIZE] = other ^ *(uint32_t *)arch_memory(word);
	return KEEL_OK;
}

/* Half of the pages are at each of two addresses. */
enum keel_status follow(const struct keel_record *records, size_t count, const uint64_t *bases,
			size_t base_count, const uint64_t *addresses)
{
	static struct linker linker;
	enum keel_status status = KEEL_OK;

	linker = (struct linker){.page_count = TEXT_PAGES, .base_count = base_count};
	memcpy(linker.bases, bases, base_count * sizeof(*bases));
	memset(text, 0, sizeof(text));
	memset(flips, 0, sizeof(flips));
	for (size_t i = 0; i < TEXT_PAGES; i++) {
		uint64_t address = addresses[2 * i / TEXT_PAGES] + i % (TEXT_PAGES / 2) * PAGE_SIZE;

		linker.pages[i] = (struct code_page){address, i * PAGE_SIZE};
	}
	for (size_t i = 0; i < count && status == KEEL_OK; i++)
		status = link_record(&linker, &records[i]);
	return status;
}
