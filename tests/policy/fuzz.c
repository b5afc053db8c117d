// SPDX-License-Identifier: BSD-3-Clause
/*
 * fuzz images|modules SEED ROUNDS IMAGE MODULE...
 * Damages the image, or the modules, and uses whatever the engine accepts. The sanitizers judge
 * its accesses. With a sound image, no module may get past its bounds or change the system.
 */
#include <string.h>

#include "image.h"
#include "support.h"

#define SLOTS 4
#define QUERIES 40
#define FAULT_NAME(name, meaning) #name,
#define SAME_BYTES(a, b) (memcmp(&(a), &(b), sizeof(a)) == 0)

/* Their header is the compiler's own, which clang-tidy may lack. */
void __asan_poison_memory_region(const volatile void *start, size_t size);
void __asan_unpoison_memory_region(const volatile void *start, size_t size);

static const char *const fault_names[] = {POLICY_FAULTS(FAULT_NAME)};
static struct policy bare; /* the sound image, with no module */
static struct module modules[SLOTS];
static struct file seeds[8];
static size_t seed_count;
static unsigned long faults[COUNT_OF(fault_names)];
static unsigned long allowed_to_modules;

static uint32_t awkward_number(uint32_t near)
{
	static const uint32_t edges[] = {0,	    1,	     63,      64,	255,
					 256,	    319,     320,     1024,	0x7fff,
					 0xffff,    0x10000, 0x10100, 1U << 31, UINT32_MAX - 31,
					 UINT32_MAX};

	if (chance(40))
		return edges[below(COUNT_OF(edges))];
	return chance(60) ? near + below(9) - 4 : (uint32_t)mrand48() >> below(32);
}

static void damage(char *bytes, size_t size)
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

static enum policy_fault add(struct policy *policy, struct file module)
{
	size_t used = at_most((uint32_t)module.size, KEEL_MODULE_SIZE_MAX);

	for (size_t i = 0; i < SLOTS; i++) {
		char *room = (char *)&modules[i].image;

		if (modules[i].installed)
			continue;
		__asan_unpoison_memory_region(room, used);
		__asan_poison_memory_region(room + used, KEEL_MODULE_SIZE_MAX - used);
	}
	return module_add(policy, module.bytes, module.size);
}

static struct context any_context(bool of_module)
{
	struct context context = *policy_initial_context(&bare, 1);
	uint32_t slot = below(SLOTS);

	context.role = chance(50) ? context.role : OBJECT_ROLE;
	context.range.low.categories[0] = context.range.high.categories[0] = below(8) / 3;
	if (of_module && modules[slot].installed)
		context.type = (uint32_t)modules[slot].epoch << 16 | slot << 8 |
			       below(modules[slot].image.header.type_count + 1U);
	else if (chance(40))
		context.type = chance(50) ? bare.domain_bound : bare.file_bound;
	else
		context.type = below(bare.sections[SECTION_TYPES].count + 1);
	if (chance(5))
		damage((char *)&context, chance(50) ? 16 : sizeof(context));
	return context;
}

static uint32_t any_class(void)
{
	static const char *const busy[] = {"file", "dir", "process", "udp_socket"};
	const char *name = busy[below(COUNT_OF(busy))];

	if (chance(70))
		return policy_class(&bare, name, strlen(name));
	return chance(90) ? below(bare.sections[SECTION_CLASSES].count) : awkward_number(0);
}

struct query {
	struct context source;
	struct context target;
	uint32_t class;
	uint8_t driver;
	enum rule_kind kind;
	const char *name;
};

struct answers {
	struct decision decision;
	struct ioctl_decision ioctls;
	struct context label;
	bool labelled;
	bool may_relabel;
};

static struct query any_query(void)
{
	return (struct query){
		.source = any_context(chance(70)),
		.target = any_context(chance(50)),
		.class = any_class(),
		.driver = chance(50) ? 0x89 : 0x54,
		.kind = chance(70) ? RULE_TRANSITION : below(RULE_NAMED),
		.name = chance(50) ? "a" : "",
	};
}

static struct answers ask(const struct policy *policy, const struct query *q)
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

/* Whether the context comes back from its text. A damaged text is tried too. */
static bool survives_text(const struct policy *policy, const struct context *context)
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

static uint32_t bound_of(const struct policy *policy, uint32_t type)
{
	uint32_t bound = policy_system_type(policy, type);

	REQUIRE(!bound || bound == type || bound == bare.domain_bound || bound == bare.file_bound ||
		bound == bare.tmpfs_bound);
	return bound;
}

static void check_bounds(const struct policy *policy, struct query query)
{
	struct answers got = ask(policy, &query);
	bool system = query.source.type <= UINT16_MAX && query.target.type <= UINT16_MAX;

	allowed_to_modules += query.source.type > UINT16_MAX && got.decision.allowed;
	REQUIRE(survives_text(policy, &query.source) == context_is_valid(policy, &query.source));
	query.source.type = bound_of(policy, query.source.type);
	query.target.type = bound_of(policy, query.target.type);
	got.label.type = bound_of(policy, got.label.type);

	struct answers most = ask(&bare, &query);

	REQUIRE(!(got.decision.allowed & ~most.decision.allowed));
	REQUIRE(!system || got.decision.allowed == most.decision.allowed);
	REQUIRE(got.decision.auditallow == most.decision.auditallow);
	REQUIRE(got.decision.auditdeny == most.decision.auditdeny);
	REQUIRE(got.decision.permissive <= most.decision.permissive);
	REQUIRE(got.decision.has_ioctls == most.decision.has_ioctls);
	REQUIRE(SAME_BYTES(got.decision.drivers, most.decision.drivers));
	REQUIRE(SAME_BYTES(got.ioctls, most.ioctls));
	REQUIRE(got.labelled == most.labelled && SAME_BYTES(got.label, most.label));
	REQUIRE(got.may_relabel == most.may_relabel);
}

static void fuzz_module(struct policy *policy)
{
	struct file seed = seeds[below(seed_count)];
	struct file module = copy_of(seed, chance(90) ? seed.size : below(2 * seed.size));
	struct keel_module_header *header = (struct keel_module_header *)module.bytes;
	const char *before[SLOTS];

	if (module.size >= sizeof(*header) && chance(70)) {
		header->names_size += (uint32_t)(module.size - seed.size);
		header->size = (uint32_t)module.size;
	}
	for (uint32_t i = below(3) + 1; i > 0; i--)
		damage(module.bytes, chance(70) ? module.size / (1 + below(8)) : module.size);
	for (uint32_t slot = 0; slot < SLOTS; slot++)
		before[slot] = module_package(policy, slot);

	enum policy_fault fault = add(policy, module);
	const char *package = module_package(policy, below(SLOTS));

	faults[fault]++;
	free(module.bytes);
	for (uint32_t slot = 0; fault != POLICY_OK && slot < SLOTS; slot++)
		REQUIRE(module_package(policy, slot) == before[slot]);
	for (uint32_t i = 0; i < (fault == POLICY_OK ? QUERIES : 2); i++)
		check_bounds(policy, any_query());
	if (package && chance(fault == POLICY_MODULES_FULL ? 100 : 2))
		REQUIRE(module_remove(policy, package, strlen(package)) == POLICY_OK);
}

/* Moves a section to the image's end, where the sanitizer sees a read past it. */
static void move_to_end(struct file image, size_t section)
{
	struct image_header *header = (struct image_header *)image.bytes;
	uint32_t size = header->sections[section].size;
	uint32_t offset = (uint32_t)align_down(image.size - size, IMAGE_ALIGNMENT);

	memmove(image.bytes + offset, image.bytes + header->sections[section].offset, size);
	header->sections[section].offset = offset;
}

static void fuzz_image(void)
{
	const struct image_header *sound = bare.header;
	struct file image = copy_of((struct file){(char *)sound, sound->size},
				    chance(97) ? sound->size : below(2 * sizeof(*sound)));
	struct policy policy;

	for (uint32_t i = below(4) + 1; image.size == sound->size && i > 0; i--) {
		size_t section = below(SECTION_NOTES);
		uint32_t size = sound->sections[section].size;

		for (uint32_t j = below(size / 8) + 1; j > 0; j--)
			damage(image.bytes + sound->sections[section].offset, size);
		if (i == 1)
			move_to_end(image, section);
	}
	if (chance(40))
		damage(image.bytes, at_most((uint32_t)image.size, sizeof(*sound)));

	enum policy_fault fault = policy_open(&policy, image.bytes, image.size, modules, SLOTS);

	faults[fault]++;
	for (uint32_t slot = 0; fault == POLICY_OK && slot < SLOTS; slot++)
		module_relink(&policy, slot);
	if (fault == POLICY_OK)
		add(&policy, seeds[below(seed_count)]);
	for (uint32_t i = 0; fault == POLICY_OK && i < QUERIES; i++) {
		struct query query = any_query();
		struct answers answers = ask(&policy, &query);

		survives_text(&policy, chance(50) ? &query.source : &answers.label);
		policy_initial_context(&policy, awkward_number(1));
	}
	free(image.bytes);
}

int main(int argc, char **argv)
{
	static struct file image;
	struct policy policy;

	REQUIRE(argc > 5 && (size_t)argc - 5 <= COUNT_OF(seeds));
	srand48(strtol(argv[2], NULL, 10));
	image = read_whole(argv[4]);
	REQUIRE(policy_open(&bare, image.bytes, image.size, NULL, 0) == POLICY_OK);
	REQUIRE(policy_open(&policy, image.bytes, image.size, modules, SLOTS) == POLICY_OK);
	for (int i = 5; i < argc; i++) {
		seeds[seed_count] = read_whole(argv[i]);
		REQUIRE(add(&policy, seeds[seed_count++]) == POLICY_OK);
	}
	for (long round = strtol(argv[3], NULL, 10); round > 0; round--) {
		if (!strcmp(argv[1], "images"))
			fuzz_image();
		else
			fuzz_module(&policy);
	}
	printf("{");
	for (size_t i = 0; i < COUNT_OF(faults); i++)
		printf("\"%s\": %lu, ", fault_names[i], faults[i]);
	printf("\"allowed_to_modules\": %lu}\n", allowed_to_modules);
	return 0;
}
