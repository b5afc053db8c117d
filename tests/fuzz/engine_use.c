// SPDX-License-Identifier: BSD-3-Clause
#include "engine_use.h"

#include <string.h>

#include "image.h"

/* AddressSanitizer's, if that is linked. */
__attribute__((weak)) void __asan_poison_memory_region(const volatile void *start, size_t size);
__attribute__((weak)) void __asan_unpoison_memory_region(const volatile void *start, size_t size);

struct module modules[SLOTS];

uint32_t awkward_number(uint32_t near)
{
	static const uint32_t edges[] = {0,	    1,	     63,      64,	255,
					 256,	    319,     320,     1024,	0x7fff,
					 0xffff,    0x10000, 0x10100, 1U << 31, UINT32_MAX - 31,
					 UINT32_MAX};

	if (chance(40))
		return edges[below(COUNT_OF(edges))];
	return chance(60) ? near + below(9) - 4 : (uint32_t)mrand48() >> below(32);
}

void damage(char *bytes, size_t size)
{
	uint32_t shift = below(3);
	size_t width = 1U << shift;
	uint32_t value = 0;

	if (size < width)
		return;
	bytes += below(size >> shift) * width;
	memcpy(&value, bytes, width);
	value = chance(25) ? value ^ 1U << below(8 * width) : awkward_number(value);
	memcpy(bytes, &value, width);
}

/* In a block of exactly its size, so that the first stray byte is seen. */
static struct file copy_of(struct file file, size_t size)
{
	struct file copy = {calloc(size ? size : 1, 1), size};

	REQUIRE(copy.bytes);
	memcpy(copy.bytes, file.bytes, size < file.size ? size : file.size);
	return copy;
}

enum policy_fault add_module(struct policy *policy, struct file module)
{
	size_t used = at_most((uint32_t)module.size, KEEL_MODULE_SIZE_MAX);

	for (size_t i = 0; i < SLOTS; i++) {
		char *room = (char *)&modules[i].image;

		if (modules[i].installed || !__asan_poison_memory_region)
			continue;
		__asan_unpoison_memory_region(room, used);
		__asan_poison_memory_region(room + used, KEEL_MODULE_SIZE_MAX - used);
	}
	return module_add(policy, module.bytes, module.size);
}

static struct context any_context(const struct policy *policy, bool of_module)
{
	const struct context *initial = policy_initial_context(policy, 1);
	struct context context = initial ? *initial : (struct context){0};
	uint32_t slot = below(SLOTS);

	context.role = chance(50) ? context.role : OBJECT_ROLE;
	context.range.low.categories[0] = context.range.high.categories[0] = below(8) / 3;
	if (of_module && modules[slot].installed)
		context.type = (uint32_t)modules[slot].epoch << 16 | slot << 8 |
			       below(modules[slot].image.header.type_count + 1U);
	else if (chance(40))
		context.type = chance(50) ? policy->domain_bound : policy->file_bound;
	else
		context.type = below(policy->sections[SECTION_TYPES].count + 1);
	if (chance(5))
		damage((char *)&context, chance(50) ? 16 : sizeof(context));
	return context;
}

static uint32_t any_class(const struct policy *policy)
{
	static const char *const busy[] = {"file", "dir", "process", "udp_socket"};
	const char *name = busy[below(COUNT_OF(busy))];

	if (chance(70))
		return policy_class(policy, name, strlen(name));
	return chance(90) ? below(policy->sections[SECTION_CLASSES].count) : awkward_number(0);
}

struct query any_query(const struct policy *policy)
{
	return (struct query){
		.source = any_context(policy, chance(70)),
		.target = any_context(policy, chance(50)),
		.class = any_class(policy),
		.driver = chance(50) ? 0x89 : 0x54,
		.kind = chance(70) ? RULE_TRANSITION : below(RULE_NAMED),
		.name = chance(50) ? "a" : "",
	};
}

struct answers ask(const struct policy *policy, const struct query *q)
{
	struct answers answers = {0};

	policy_decide(policy, &q->source, &q->target, q->class, &answers.decision);
	policy_decide_ioctls(policy, &q->source, &q->target, q->class, q->driver, &answers.ioctls);
	answers.labelled = policy_new_context(policy, q->kind, &q->source, &q->target, q->class,
					      q->name, strlen(q->name), &answers.label);
	answers.may_relabel =
		policy_may_relabel(policy, &q->target, &q->source, &q->source, q->class);
	policy_name_matters(policy, &q->source, &q->target, q->class);
	policy_is_bounded(policy, &q->target, &q->source);
	return answers;
}

bool survives_text(const struct policy *policy, const struct context *context)
{
	char text[CONTEXT_TEXT_MAX];
	struct file whole = {text, context_format(policy, context, text, sizeof(text))};
	struct file part = copy_of(whole, below(whole.size + 2));
	struct context parsed;

	context_format(policy, context, part.bytes, part.size);
	damage(part.bytes, part.size);
	if (context_parse(policy, part.bytes, part.size, &parsed))
		REQUIRE(context_is_valid(policy, &parsed));
	free(part.bytes);
	return context_parse(policy, text, whole.size, &parsed) && SAME_BYTES(parsed, *context);
}
