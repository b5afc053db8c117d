// SPDX-License-Identifier: BSD-3-Clause
#include "cil.h"

#include <keel/module.h>
#include <string.h>

#include "memory.h"

#define NODES_AT_ONCE 256

struct parser {
	const struct source *source;
	struct words *words;
	const char *at;
	unsigned int line;
	struct node *spare, *spare_end;
};

static uint32_t hash_step(uint32_t hash, char byte)
{
	return hash * 33 + (uint8_t)byte;
}

static uint32_t hash_text(const char *text, size_t length)
{
	uint32_t hash = 0;

	for (size_t i = 0; i < length; i++)
		hash = hash_step(hash, text[i]);
	return hash;
}

static inline struct word *intern(struct words *words, const char *text, size_t length,
				  uint32_t hash)
{
	struct word **bucket = &words->buckets[hash % CIL_BUCKETS];
	struct word *word;

	for (word = *bucket; word; word = word->next)
		if (word->hash == hash && word->length == length &&
		    memcmp(word->text, text, length) == 0)
			return word;
	word = allocate_raw(sizeof(*word) + length + 1);
	*word = (struct word){.next = *bucket, .hash = hash, .length = (uint16_t)length};
	memcpy(word->text, text, length);
	word->text[length] = '\0';
	words->count++;
	return *bucket = word;
}

struct word *cil_word(struct words *words, const char *text)
{
	size_t length = strlen(text);

	return intern(words, text, length, hash_text(text, length));
}

static inline bool in_word(char byte)
{
	static const bool table[256] = {
		['!'] = true, ['#' ... '\''] = true, ['*' ... ':'] = true, ['<' ... '~'] = true};

	return table[(uint8_t)byte];
}

static inline struct node *new_node(struct parser *parser)
{
	if (parser->spare == parser->spare_end) {
		parser->spare = allocate(NODES_AT_ONCE * sizeof(struct node));
		parser->spare_end = parser->spare + NODES_AT_ONCE;
	}
	parser->spare->line = parser->line;
	return parser->spare++;
}

static inline bool read_word(struct parser *parser, struct node *node)
{
	const char *start = parser->at, *end = start;
	uint32_t hash = 0;

	if (*start == '"') {
		start++;
		end = start + strcspn(start, "\"\n");
		if (*end != '"')
			return refuse(parser->source, parser->line,
				      "a string has no closing quote");
		hash = hash_text(start, (size_t)(end - start));
		parser->at = end + 1;
	} else {
		while (in_word(*end))
			hash = hash_step(hash, *end++);
		parser->at = end;
		if (end == start)
			return refuse(parser->source, parser->line,
				      "unexpected byte 0x%02x; outside comments and strings, write "
				      "plain ASCII",
				      (uint8_t)*start);
	}
	if (end == start || end - start > KEEL_MODULE_NAME_MAX)
		return refuse(parser->source, parser->line, "a name must have 1 to %d characters",
			      KEEL_MODULE_NAME_MAX);
	node->word = intern(parser->words, start, (size_t)(end - start), hash);
	return parser->words->count <= CIL_WORDS_MAX ||
	       refuse(parser->source, parser->line, "more distinct names than the limit of %d",
		      CIL_WORDS_MAX);
}

static inline char skip_space(struct parser *parser)
{
	for (;; parser->at++) {
		char byte = *parser->at;

		if (byte == '\n')
			parser->line++;
		else if (byte == ';')
			parser->at += strcspn(parser->at, "\n") - 1;
		else if (byte != ' ' && byte != '\t')
			return byte;
	}
}

static bool read_lists(struct parser *parser, struct node *file)
{
	struct level {
		struct node *list, **end;
	} levels[CIL_DEPTH_MAX + 1] = {{file, &file->first}}, *open = levels;

	for (char byte; (byte = skip_space(parser));) {
		if (byte == ')') {
			if (open == levels)
				return refuse(parser->source, parser->line,
					      "this ')' closes nothing");
			open--;
			parser->at++;
			continue;
		}

		struct node *node = new_node(parser);

		*open->end = node;
		open->end = &node->next;
		open->list->count++;
		if (byte != '(') {
			if (!read_word(parser, node))
				return false;
			continue;
		}
		if (open == levels + CIL_DEPTH_MAX)
			return refuse(parser->source, parser->line,
				      "lists are nested deeper than the limit of %d",
				      CIL_DEPTH_MAX);
		*++open = (struct level){node, &node->first};
		parser->at++;
	}
	return open == levels ||
	       refuse(parser->source, open->list->line, "this '(' is never closed");
}

const struct node *cil_parse(struct source *source, struct words *words)
{
	if (!source_clean(source))
		return NULL;

	struct parser parser = {.source = source, .words = words, .at = source->text, .line = 1};
	struct node *file = new_node(&parser);

	return read_lists(&parser, file) ? file : NULL;
}
