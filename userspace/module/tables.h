/* SPDX-License-Identifier: BSD-3-Clause */
/* A module image being built: its tables, their limits, and the finished bytes. */
#ifndef KEEL_TABLES_H
#define KEEL_TABLES_H

#include <keel/module.h>

#include "base_policy.h"
#include "cil.h"

#define TABLES_RULES_MAX 4096
#define TABLES_TRANSITIONS_MAX 512
#define ACCESS_SLOTS (2 * KEEL_MODULE_ACCESSES_MAX)

struct tables {
	const struct source *source;
	const struct base_policy *base; /* if not NULL, every system name is looked up in it */
	struct keel_module_header header;
	uint16_t access_slots[ACCESS_SLOTS]; /* an index plus 1, by hash */

	/* Only as much of these as the header counts is initialized. */
	struct keel_module_type types[KEEL_MODULE_TYPES_MAX];
	uint16_t imports[KEEL_MODULE_IMPORTS_MAX];
	struct keel_module_access accesses[KEEL_MODULE_ACCESSES_MAX];
	struct {
		const struct word *class_name;
		const struct node *permissions;
	} access_keys[KEEL_MODULE_ACCESSES_MAX];
	struct keel_module_rule rules[TABLES_RULES_MAX];
	struct keel_module_transition transitions[TABLES_TRANSITIONS_MAX];
	char names[KEEL_MODULE_SIZE_MAX];
};

struct tables *tables_new(const struct source *source, const struct base_policy *base);

/* Each stores its result and returns true, or refuses with `line`. */
bool tables_name(struct tables *tables, unsigned int line, struct word *word, uint16_t *name);
bool tables_import(struct tables *tables, unsigned int line, struct word *word,
		   uint16_t *reference);
/* `permissions` is the first of a run of words, or NULL. */
bool tables_access(struct tables *tables, unsigned int line, struct word *class_name,
		   const struct node *permissions, uint16_t *index);
bool tables_rule(struct tables *tables, unsigned int line, struct keel_module_rule rule);
bool tables_transition(struct tables *tables, unsigned int line,
		       struct keel_module_transition transition);

/* The image, or NULL if it is too large. */
const struct keel_module_header *tables_finish(struct tables *tables, unsigned int line);

#endif
