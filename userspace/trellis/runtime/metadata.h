/* SPDX-License-Identifier: BSD-3-Clause */
/* The note in each program or library with levels. tools/keel/trellis/metadata.py fills it in. */
#ifndef TRELLIS_METADATA_H
#define TRELLIS_METADATA_H

#include <keel/ticket.h>

#define METADATA_OWNER "Trellis"
#define METADATA_VERSION 1
#define LEVEL_NAME_SIZE 32

/* Page-aligned, and adjacent: code and constants, then data. All zero for a level with neither. */
struct segments {
	uint32_t address; /* as linked */
	uint32_t code_size;
	uint32_t data_size;
	uint32_t data_filled;
};

struct metadata {
	/* An ELF note's header, whose type is the version. */
	uint32_t owner_size;
	uint32_t size;
	uint32_t version;
	char owner[sizeof(METADATA_OWNER)];

	uint32_t heap_size;
	uint32_t stack_size;
	uint32_t stack_count;
	uint32_t levels; /* a bit for each that needs a heap and stacks */
	char realm[KEEL_REALM_SIZE];
	uint16_t sees[KEEL_LEVELS];
	struct segments segments[KEEL_LEVELS];
	char names[KEEL_LEVELS][LEVEL_NAME_SIZE];
	uint32_t checksum; /* FNV-1a, by words, of all above: against accident, not attack */
};

/* Each object has its own. */
extern const struct metadata __trellis_metadata __attribute__((visibility("hidden")));

/* Ends the process unless that object's levels were sealed when it started. */
void __trellis_require_sealed(const struct metadata *metadata);

#endif
