// SPDX-License-Identifier: BSD-3-Clause
/* The engine is memory safe, and ends, whatever a small image holds. There are no modules. */
#include "service.h"

#include "context.c"
#include "engine.c"
#include "engine_constraint.c"
#include "engine_label.c"
#include "image.c"
#include "module.c"

#define RECORDS 2
#define TEXT_SIZE 6

/* Each section is an object of its own, so a read that strays from one is seen. */
#define SECTION(name, record) \
	static record records_##name[sizeof(record) == 1 ? IMAGE_NAME_MAX + 2 : RECORDS];
IMAGE_SECTIONS(SECTION)

static struct image_header header;
static struct policy policy;
static struct context source, target, task;
static char text[TEXT_SIZE];

uint32_t any_hash(uint64_t key)
{
	return ANY(uint32_t);
}

/* The next three stand in for functions that have a proof of their own here. */
uint32_t any_symbol(const struct policy *policy, uint32_t space, const char *name, size_t length)
{
	PROVE(!length || __CPROVER_r_ok(name, length), "a symbol's name can be read");
	return ANY(uint32_t);
}

void any_rules(const struct policy *policy, uint32_t from, uint32_t to, uint32_t class,
	       struct sum *sum)
{
	PROVE(!sum->drivers || __CPROVER_w_ok(sum->drivers, sizeof(*sum->drivers)),
	      "drivers can be written");
	PROVE(!sum->commands || __CPROVER_w_ok(sum->commands, sizeof(*sum->commands)),
	      "commands can be written");
	sum->allowed = ANY(uint32_t);
}

bool any_verdict(const struct policy *policy, const struct image_constraint *constraint,
		 struct parties *parties)
{
	PROVE(__CPROVER_r_ok(constraint, sizeof(*constraint)), "a constraint can be read");
	for (size_t i = 0; i < COUNT_OF(parties->contexts); i++)
		PROVE(__CPROVER_r_ok(parties->contexts[i], sizeof(struct context)),
		      "a party can be read");
	return ANY_BOOL();
}

uint32_t no_module(const struct policy *policy, struct parties *parties, uint32_t class)
{
	PROVE(false, "without modules no type is a module's");
	return 0;
}

#define OPEN_SECTION(name, record)                                \
	HAVOC(records_##name);                                    \
	policy.sections[SECTION_##name].records = records_##name; \
	policy.sections[SECTION_##name].count = COUNT_OF(records_##name);

/* As prove_open() leaves it. */
static void start_policy(void)
{
	IMAGE_SECTIONS(OPEN_SECTION)
	records_NAMES[COUNT_OF(records_NAMES) - 1] = 0;
	header.flags = ANY(uint32_t);
	policy.header = &header;
	HAVOC(&source);
	HAVOC(&target);
	HAVOC(&task);
	HAVOC(text);
}

#define SIZE_OF_RECORD(name, record) sizeof(record),

void prove_open(void)
{
	static const size_t sizes[] = {IMAGE_SECTIONS(SIZE_OF_RECORD)};
	struct {
		struct image_header header;
		char rest[48];
	} image;
	size_t size = ANY(size_t);

	HAVOC(&image);
	ASSUME(size <= sizeof(image));
	ASSUME(policy_open(&policy, &image, size, NULL, 0) == POLICY_OK);
	PROVE(size >= sizeof(image.header), "an image has a header");
	for (size_t i = 0; i < SECTION_COUNT; i++)
		PROVE(__CPROVER_same_object(policy.sections[i].records, &image) &&
			      policy.sections[i].count <= sizeof(image) &&
			      __CPROVER_POINTER_OFFSET(policy.sections[i].records) <= size &&
			      __CPROVER_POINTER_OFFSET(policy.sections[i].records) +
					      policy.sections[i].count * sizes[i] <=
				      size,
		      "each section lies in the image");
	PROVE(!*image_name(&policy, policy.sections[SECTION_NAMES].count - 1) &&
		      policy.sections[SECTION_RULE_BUCKETS].count >= 2,
	      "each name ends, and each rule has a bucket");
	REACHABLE(policy.sections[SECTION_TYPES].count > 1, "an image with types opens");
}

void prove_symbols(void)
{
	start_policy();

	size_t length = any_in(0, TEXT_SIZE + 1);
	uint32_t value = image_symbol(&policy, ANY(uint32_t), text + TEXT_SIZE - length, length);

	REACHABLE(value && length == IMAGE_NAME_MAX, "the longest name is found");
}

void prove_rules(void)
{
	start_policy();

	struct decision decision = {0};
	struct ioctl_decision ioctls = {0};
	struct sum sum = {.drivers = ANY_BOOL() ? &decision : NULL,
			  .commands = ANY_BOOL() ? &ioctls : NULL,
			  .driver = ANY(uint8_t)};

	add_rules(&policy, ANY(uint32_t), ANY(uint32_t), ANY(uint32_t), &sum);
	REACHABLE(sum.allowed && ioctls.used, "a rule allows some ioctls");
}

void prove_constraints(void)
{
	start_policy();

	struct parties parties = {{&source, &target, &task},
				  {ANY(uint32_t), ANY(uint32_t), ANY(uint32_t)},
				  ANY(uint64_t)};
	struct image_constraint constraint = ANY(struct image_constraint);
	bool holds = constraint_holds(&policy, &constraint, &parties);

	REACHABLE(holds && constraint.terms.count > 1, "an expression holds");
}

void prove_decisions(void)
{
	start_policy();

	struct decision decision;
	struct ioctl_decision ioctls;

	policy_decide(&policy, &source, &target, ANY(uint32_t), &decision);
	policy_decide_ioctls(&policy, &source, &target, ANY(uint32_t), ANY(uint8_t), &ioctls);
	policy_may_relabel(&policy, &source, &target, &task, ANY(uint32_t));
	policy_is_bounded(&policy, &source, &target);
	REACHABLE(decision.allowed == 1, "one permission is allowed");
}

void prove_labels(void)
{
	start_policy();

	struct context result;
	bool valid = policy_new_context(&policy, ANY(enum rule_kind), &source, &target,
					ANY(uint32_t), text, any_in(0, TEXT_SIZE + 1), &result);
	const struct context *initial = policy_initial_context(&policy, ANY(uint32_t));

	PROVE(!initial || __CPROVER_r_ok(initial, sizeof(*initial)),
	      "an initial context can be read");
	policy_name_matters(&policy, &source, &target, ANY(uint32_t));
	REACHABLE(valid, "a new context is valid");
	valid = context_with_range(&policy, &source, &target, &result);
}

void prove_parse(void)
{
	start_policy();

	struct context context;
	size_t length = any_in(0, TEXT_SIZE + 1);
	bool valid = context_parse(&policy, text + TEXT_SIZE - length, length, &context);

	REACHABLE(valid && context.range.low.categories[0] > 2,
		  "a context with categories is valid");
}

void prove_format(void)
{
	start_policy();
	source.range.low.categories[0] &= UINT64_C(3) << 62;
	source.range.high.categories[0] &= 3;

	size_t size = any_in(0, TEXT_SIZE + 1);
	size_t length = context_format(&policy, &source, text + TEXT_SIZE - size, size);

	PROVE(length <= size, "the text fits");
	REACHABLE(length == TEXT_SIZE, "a context fills its buffer");
}
