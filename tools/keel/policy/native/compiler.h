/* SPDX-License-Identifier: BSD-3-Clause */
/* The policy compiler. It makes one image and exits, so it frees nothing. */
#ifndef KEEL_COMPILER_H
#define KEEL_COMPILER_H

/* libsepol 3.4 has a member named `bool`, which later releases call `boolean`. */
#define bool boolean
#include <sepol/policydb/conditional.h>
#undef bool

#include "engine.h"

#define FOR_EACH_ENTRY(node, hashtab)                                            \
	for (unsigned int slot = 0; (hashtab) && slot < (hashtab)->size; slot++) \
		for (hashtab_ptr_t node = (hashtab)->htable[slot]; node; node = (node)->next)

/* builder.c */

struct buffer {
	char *bytes;
	size_t size;
	size_t capacity;
};

struct builder {
	struct image_header header;
	struct buffer sections[SECTION_COUNT];
};

#define COUNT(builder, name) \
	((uint32_t)((builder)->sections[SECTION_##name].size / sizeof(record_##name)))
/* The section grows to hold the record, and may move: keep no pointer across another use. */
#define AT(builder, name, index)                                                 \
	((record_##name *)buffer_at(&(builder)->sections[SECTION_##name], index, \
				    sizeof(record_##name)))
#define APPEND(builder, name) AT(builder, name, COUNT(builder, name))

_Noreturn void fail(const char *remedy, const char *cause, ...)
	__attribute__((format(printf, 2, 3)));
void check_limit(size_t count, size_t limit, const char *things);
char *format(const char *pattern, ...) __attribute__((format(printf, 1, 2)));
void *buffer_at(struct buffer *buffer, size_t index, size_t record_size);

uint32_t add_name(struct builder *builder, const char *name);
uint32_t add_note(struct builder *builder, const char *note);
/* Returns the name's offset. */
uint32_t add_symbol(struct builder *builder, uint32_t space, const char *name, uint32_t value);
/* A bitmap of libsepol's, whose bit 0 is value 1, as a set of values up to `highest`. */
uint32_t add_set(struct builder *builder, const ebitmap_t *members, uint32_t highest);
void write_image(struct builder *builder, const char *path);

/* load.c */

struct source {
	const char *name;
	struct buffer text;
};

struct buffer read_file(const char *path);
struct buffer compile_cil(const struct source *sources, size_t count, bool check_neverallow);
policydb_t *read_binary(struct buffer binary);
struct buffer write_binary(policydb_t *policy);
void set_boolean(policydb_t *policy, const char *name, bool value);

/* symbols.c */

struct level_range convert_range(const policydb_t *policy, const mls_range_t *range);
void add_symbols(struct builder *builder, const policydb_t *policy);

/* classes.c and rules.c */

void add_classes(struct builder *builder, const policydb_t *policy);
void add_rules(struct builder *builder, const policydb_t *policy);

/* templates.c */

#define SUPPLIED_TYPES_MAX 32 /* numbers after the policy's own that add_templates() may take */

bool takes_modules(const policydb_t *policy);
/* CIL that declares the templates. */
struct source template_source(void);
bool is_template(const char *name);
void add_templates(struct builder *builder, const policydb_t *policy);

#endif
