// SPDX-License-Identifier: BSD-3-Clause
#include "image.h"

#define RECORD_SIZE(name, record) sizeof(record),
#define TYPE_NAMED(policy, name) image_symbol(policy, SYMBOL_TYPE, name, sizeof(name) - 1)

const union image_blank image_blank;

struct text text_take(struct text *text, char separator)
{
	struct text head = {text->at, 0};

	while (head.length < text->length && head.at[head.length] != separator)
		head.length++;
	if (head.length == text->length)
		*text = (struct text){NULL, 0};
	else
		*text = (struct text){head.at + head.length + 1, text->length - head.length - 1};
	return head;
}

struct text text_from(const char *string, size_t limit)
{
	struct text text = {string, 0};

	while (text.length <= limit && string[text.length])
		text.length++;
	return text;
}

bool text_equals(struct text text, const char *string)
{
	for (size_t i = 0; i < text.length; i++) {
		if (!string[i] || string[i] != text.at[i])
			return false;
	}
	return !string[text.length];
}

static enum policy_fault find_sections(struct policy *policy, const struct image_header *header)
{
	static const uint16_t record_sizes[] = {IMAGE_SECTIONS(RECORD_SIZE)};

	for (size_t i = 0; i < SECTION_COUNT; i++) {
		uint32_t offset = header->sections[i].offset;
		uint32_t size = header->sections[i].size;

		if (offset % IMAGE_ALIGNMENT || offset > header->size ||
		    size > header->size - offset || size % record_sizes[i])
			return POLICY_MALFORMED;
		policy->sections[i].records = (const char *)header + offset;
		policy->sections[i].count = size / record_sizes[i];
	}
	/* With these, every name ends and every hash has a bucket. */
	if (*RECORD(policy, NAMES, policy->sections[SECTION_NAMES].count - 1) ||
	    policy->sections[SECTION_RULE_BUCKETS].count < 2 ||
	    policy->sections[SECTION_TYPES].count > UINT16_MAX + 1)
		return POLICY_MALFORMED;
	return POLICY_OK;
}

enum policy_fault policy_open(struct policy *policy, const void *image, size_t size,
			      struct module *modules, uint32_t module_slots)
{
	const struct image_header *header = image;
	struct policy opened = {
		.header = header,
		.modules = modules,
		.module_slots = at_most(module_slots, MODULE_SLOTS_MAX),
	};

	if (size > IMAGE_SIZE_MAX)
		return POLICY_TOO_LARGE;
	if (size >= sizeof(header->magic) && header->magic != IMAGE_MAGIC)
		return POLICY_BAD_MAGIC;
	if (size < sizeof(*header))
		return POLICY_TRUNCATED;
	if (header->version != IMAGE_VERSION)
		return POLICY_BAD_VERSION;
	if (header->size != size)
		return POLICY_TRUNCATED;
	if (header->flags & ~IMAGE_FLAGS || header->capabilities & ~IMAGE_CAPABILITIES)
		return POLICY_BAD_FEATURE;
	if (find_sections(&opened, header) != POLICY_OK)
		return POLICY_MALFORMED;

	opened.domain_bound = TYPE_NAMED(&opened, KEEL_MODULE_DOMAIN_BOUND);
	opened.file_bound = TYPE_NAMED(&opened, KEEL_MODULE_FILE_BOUND);
	opened.tmpfs_bound = TYPE_NAMED(&opened, KEEL_MODULE_TMPFS_BOUND);
	*policy = opened;
	return POLICY_OK;
}

struct numbers image_attributes(const struct policy *policy, uint32_t type)
{
	struct image_span span = RECORD(policy, TYPES, type)->attributes;
	const uint32_t *words = policy->sections[SECTION_WORDS].records;
	uint32_t count = policy->sections[SECTION_WORDS].count;
	uint32_t first = at_most(span.first, count);
	uint32_t end = at_most(first + at_most(span.count, IMAGE_LIST_MAX), count);

	return (struct numbers){words + first, words + end};
}

bool image_has_attribute(const struct policy *policy, uint32_t type, uint32_t attribute)
{
	for (struct numbers held = image_attributes(policy, type); held.at < held.end; held.at++) {
		if (*held.at == attribute)
			return true;
	}
	return false;
}

const char *image_name(const struct policy *policy, uint64_t name)
{
	return RECORD(policy, NAMES, name);
}

uint32_t image_symbol(const struct policy *policy, uint32_t space, const char *name, size_t length)
{
	if (length > IMAGE_NAME_MAX)
		return 0;

	uint32_t bucket = bucket_of(symbol_hash(space, name, (uint32_t)length),
				    policy->sections[SECTION_SYMBOL_BUCKETS].count - 1);
	uint32_t first = *RECORD(policy, SYMBOL_BUCKETS, bucket);
	uint32_t end =
		at_most(*RECORD(policy, SYMBOL_BUCKETS, bucket + 1), first + IMAGE_BUCKET_MAX);

	for (uint32_t i = first; i < end; i++) {
		const struct image_symbol *symbol = RECORD(policy, SYMBOLS, i);

		if (symbol->space == space &&
		    text_equals((struct text){name, length}, image_name(policy, symbol->name)))
			return symbol->value;
	}
	return 0;
}

uint32_t policy_class(const struct policy *policy, const char *name, size_t length)
{
	return (uint16_t)image_symbol(policy, SYMBOL_CLASS, name, length);
}

uint32_t policy_permission(const struct policy *policy, uint32_t class, const char *name,
			   size_t length)
{
	if (class > UINT16_MAX)
		return 0;
	return image_symbol(policy, SYMBOL_PERMISSION + class, name, length);
}

const struct context *policy_initial_context(const struct policy *policy, uint32_t sid)
{
	const struct context *context = RECORD(policy, INITIAL_SIDS, sid);

	return context->type ? context : NULL;
}
