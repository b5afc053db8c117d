/* SPDX-License-Identifier: BSD-3-Clause */
/*
 * The only code that reads a policy image. An index out of bounds yields a blank record, and every
 * list has a longest length, so no content can make the engine stray or linger.
 */
#ifndef POLICY_IMAGE_H
#define POLICY_IMAGE_H

#include "engine.h"

#define IMAGE_BLANK_MEMBER(name, record) record name;
extern const union image_blank {
	IMAGE_SECTIONS(IMAGE_BLANK_MEMBER)
} image_blank;

#define RECORD(policy, name, index) \
	((const record_##name *)image_record(policy, SECTION_##name, index, sizeof(record_##name)))

static ALWAYS_INLINE const void *
image_record(const struct policy *policy, enum image_section section, uint64_t index, size_t size)
{
	if (LIKELY(index < policy->sections[section].count))
		return (const char *)policy->sections[section].records + index * size;
	return &image_blank;
}

static inline uint32_t at_most(uint32_t value, uint32_t limit)
{
	return value < limit ? value : limit;
}

static inline bool image_set_holds(const struct policy *policy, uint32_t set, uint32_t member)
{
	return *RECORD(policy, WORDS, set + member / 32) >> member % 32 & 1;
}

struct text {
	const char *at; /* NULL once text_take() has used it up */
	size_t length;
};

/* Removes and returns what comes before the first separator, or else all of it. */
struct text text_take(struct text *text, char separator);
/* A string that is known to end, cut short one byte past `limit`. */
struct text text_from(const char *string, size_t limit);
bool text_equals(struct text text, const char *string);

struct numbers {
	const uint32_t *at;
	const uint32_t *end;
};

/* The type itself and the attributes that hold it. */
struct numbers image_attributes(const struct policy *policy, uint32_t type);
bool image_has_attribute(const struct policy *policy, uint32_t type, uint32_t attribute);
const char *image_name(const struct policy *policy, uint64_t name);
/* 0 if there is no such symbol. */
uint32_t image_symbol(const struct policy *policy, uint32_t space, const char *name, size_t length);

/* NULL if there is no such rule. */
static ALWAYS_INLINE const struct image_rule *image_rule(const struct policy *policy, uint64_t key)
{
	uint32_t bucket =
		bucket_of(rule_hash(key), policy->sections[SECTION_RULE_BUCKETS].count - 1);
	const uint32_t *starts = policy->sections[SECTION_RULE_BUCKETS].records;
	const struct image_rule *rules = policy->sections[SECTION_RULES].records;
	uint32_t end = at_most(starts[bucket + 1], policy->sections[SECTION_RULES].count);

	end = at_most(end, starts[bucket] + IMAGE_BUCKET_MAX);
	for (uint32_t i = starts[bucket]; i < end; i++) {
		if (rules[i].key == key)
			return &rules[i];
	}
	return NULL;
}

#endif
