/* SPDX-License-Identifier: BSD-3-Clause */
/* Follows a module's plan: writes its text, in order, into frames that nothing can execute yet. */
#ifndef CODE_LINK_H
#define CODE_LINK_H

#include "text.h"

struct linker {
	struct code_page {
		uint64_t address;
		phys_t frame;
	} pages[KEEL_CODE_PAGES_MAX];
	uint64_t bases[KEEL_CODE_BASES_MAX];
	size_t page_count;
	size_t base_count;

	uint64_t next; /* the address for the next word */
	size_t page;   /* the one that holds the last word */
	size_t used;   /* bytes of that page, up to the end of the word */
};

/* For the records between the plan's head and its end. They are not verified yet. */
MUST_USE enum keel_status link_record(struct linker *linker, const struct keel_record *record);

#endif
