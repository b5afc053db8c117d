// SPDX-License-Identifier: BSD-3-Clause
/* Contexts as text, and which of them are valid. */
#include "image.h"
#include "level.h"
#include "module.h"

static uint32_t take_symbol(const struct policy *policy, uint32_t space, struct text *text,
			    char separator)
{
	struct text name = text_take(text, separator);

	return image_symbol(policy, space, name.at, name.length);
}

static bool parse_level(const struct policy *policy, struct text text, struct level *level)
{
	level->sensitivity = take_symbol(policy, SYMBOL_SENSITIVITY, &text, ':');
	while (text.at) {
		struct text run = text_take(&text, ',');
		uint32_t first = take_symbol(policy, SYMBOL_CATEGORY, &run, '.');
		uint32_t last =
			run.at ? image_symbol(policy, SYMBOL_CATEGORY, run.at, run.length) : first;

		if (!first || last > IMAGE_CATEGORIES_MAX || (run.at && last <= first))
			return false;
		for (uint32_t bit = first - 1; bit < last; bit = (bit | 63) + 1) {
			uint32_t width = at_most(last - bit, 64);

			level->categories[bit / 64] |= UINT64_MAX >> (64 - width) << bit % 64;
		}
	}
	return true;
}

bool context_parse(const struct policy *policy, const char *text, size_t length,
		   struct context *context)
{
	struct text rest = {text, length};

	*context = (struct context){0};
	if (length > CONTEXT_TEXT_MAX)
		return false;
	context->user = (uint16_t)take_symbol(policy, SYMBOL_USER, &rest, ':');
	context->role = (uint16_t)take_symbol(policy, SYMBOL_ROLE, &rest, ':');

	struct text type = text_take(&rest, ':');

	context->type = (uint16_t)image_symbol(policy, SYMBOL_TYPE, type.at, type.length);
	if (!context->type)
		context->type = module_type_named(policy, type);
	if (!(policy->header->flags & IMAGE_MLS))
		return !rest.at && context_is_valid(policy, context);

	if (!parse_level(policy, text_take(&rest, '-'), &context->range.low))
		return false;
	if (!rest.at)
		context->range.high = context->range.low;
	else if (!parse_level(policy, rest, &context->range.high))
		return false;
	return context_is_valid(policy, context);
}

static bool level_is_valid(const struct policy *policy, const struct level *level)
{
	const struct image_sensitivity *known = RECORD(policy, SENSITIVITIES, level->sensitivity);

	return known->name && level_dominates(&known->widest, level);
}

bool context_is_valid(const struct policy *policy, const struct context *context)
{
	const struct image_user *user = RECORD(policy, USERS, context->user);
	const struct image_role *role = RECORD(policy, ROLES, context->role);
	const struct level_range *range = &context->range;
	uint32_t type = policy_system_type(policy, context->type);
	bool mls = policy->header->flags & IMAGE_MLS;

	if (!user->name || !role->name || !type)
		return false;
	if (mls && !(level_is_valid(policy, &range->low) && level_is_valid(policy, &range->high) &&
		     level_dominates(&range->high, &range->low)))
		return false;
	if (context->role == OBJECT_ROLE)
		return true;
	return image_set_holds(policy, role->types, type) &&
	       image_set_holds(policy, user->roles, context->role) &&
	       (!mls || (level_dominates(&range->low, &user->range.low) &&
			 level_dominates(&user->range.high, &range->high)));
}

bool context_with_range(const struct policy *policy, const struct context *context,
			const struct context *donor, struct context *result)
{
	result->range = donor->range;
	result->user = context->user;
	result->role = context->role;
	result->type = context->type;
	return context_is_valid(policy, result);
}

/* `length` goes on counting when the text is full. */
struct writer {
	char *text;
	size_t size;
	size_t length;
};

static void put_byte(struct writer *writer, char byte)
{
	if (writer->length < writer->size)
		writer->text[writer->length] = byte;
	writer->length++;
}

static void put_name(struct writer *writer, char separator, const char *name)
{
	if (separator)
		put_byte(writer, separator);
	for (size_t i = 0; i < IMAGE_NAME_MAX && name[i]; i++)
		put_byte(writer, name[i]);
}

/* The first category from `start` on whose presence is `wanted`. */
static uint32_t next_category(const struct level *level, uint32_t start, bool wanted)
{
	for (uint32_t bit = start; bit < IMAGE_CATEGORIES_MAX; bit = (bit | 63) + 1) {
		uint64_t word = level->categories[bit / 64];

		word = (wanted ? word : ~word) >> bit % 64;
		if (word)
			return bit + (uint32_t)__builtin_ctzll(word);
	}
	return IMAGE_CATEGORIES_MAX;
}

static void put_level(struct writer *writer, const struct policy *policy, char separator,
		      const struct level *level)
{
	put_name(writer, separator,
		 image_name(policy, RECORD(policy, SENSITIVITIES, level->sensitivity)->name));
	separator = ':';
	for (uint32_t first = next_category(level, 0, true); first < IMAGE_CATEGORIES_MAX;) {
		uint32_t last = next_category(level, first, false) - 1;

		put_name(writer, separator, image_name(policy, *RECORD(policy, CATEGORIES, first)));
		if (last > first)
			put_name(writer, last > first + 1 ? '.' : ',',
				 image_name(policy, *RECORD(policy, CATEGORIES, last)));
		separator = ',';
		first = next_category(level, last + 1, true);
	}
}

size_t context_format(const struct policy *policy, const struct context *context, char *text,
		      size_t size)
{
	struct writer writer = {text, size, 0};
	const struct module *module = module_of(policy, context->type);

	put_name(&writer, 0, image_name(policy, RECORD(policy, USERS, context->user)->name));
	put_name(&writer, ':', image_name(policy, RECORD(policy, ROLES, context->role)->name));
	if (module) {
		put_name(&writer, ':', module->block);
		put_name(&writer, '.',
			 module_name(module, module_type(module, context->type)->name));
	} else {
		put_name(&writer, ':',
			 image_name(policy, RECORD(policy, TYPES, context->type)->name));
	}
	if (policy->header->flags & IMAGE_MLS) {
		put_level(&writer, policy, ':', &context->range.low);
		if (level_compare(&context->range.low, &context->range.high) != OUTCOME_SAME)
			put_level(&writer, policy, '-', &context->range.high);
	}
	return writer.length <= size ? writer.length : 0;
}
