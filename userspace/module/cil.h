/* SPDX-License-Identifier: BSD-3-Clause */
/* CIL's syntax: lists of words. Each distinct word is stored once, and carries its meaning. */
#ifndef KEEL_CIL_H
#define KEEL_CIL_H

#include <stdint.h>

#include "source.h"

#define CIL_DEPTH_MAX 8
#define CIL_WORDS_MAX 4096
#define CIL_BUCKETS 512

struct word {
	struct word *next;
	uint32_t hash;
	uint16_t length;
	/* The compiler's. A reference is stored plus 1, so that 0 is "none". */
	uint16_t local;
	uint16_t import;
	uint16_t name; /* its offset among the image's names */
	uint8_t keyword;
	char text[];
};

struct node {
	struct word *word; /* NULL for a list */
	struct node *first, *next;
	unsigned int line;
	unsigned int count; /* of a list's items */
};

struct words {
	struct word *buckets[CIL_BUCKETS];
	unsigned int count;
};

struct word *cil_word(struct words *words, const char *text);
/* The whole file as one list, or NULL. */
const struct node *cil_parse(struct source *source, struct words *words);

#endif
