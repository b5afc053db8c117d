// SPDX-License-Identifier: BSD-3-Clause
/* An app's module. None that is accepted may get past its bounds, or change the system (R9). */
#include <string.h>

#include "engine_use.h"
#include "image.h"

static struct policy bare; /* the same image, with no module */
static struct policy with_modules;
static struct file others[SLOTS];

void fuzz_set_up(void)
{
	const char *const names[SLOTS] = {"app-0", "app-1", "app-2", "app-3"};
	struct file image = read_fixture("base");

	REQUIRE(policy_open(&bare, image.bytes, image.size, NULL, 0) == POLICY_OK);
	REQUIRE(policy_open(&with_modules, image.bytes, image.size, modules, SLOTS) == POLICY_OK);
	for (size_t i = 0; i < SLOTS; i++) {
		others[i] = read_fixture(names[i]);
		offer_seed(others[i].bytes, others[i].size);
	}
	REQUIRE(add_module(&with_modules, others[0]) == POLICY_OK);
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

void fuzz_one(const uint8_t *bytes, size_t size)
{
	struct policy *policy = &with_modules;
	const char *before[SLOTS];

	srand48((long)hash_of(bytes, size));
	for (size_t i = chance(2) ? 2 + below(2) : SLOTS; i < SLOTS; i++)
		REQUIRE(add_module(policy, others[i]) == POLICY_OK);
	for (uint32_t slot = 0; slot < SLOTS; slot++)
		before[slot] = module_package(policy, slot);

	enum policy_fault fault = add_module(policy, (struct file){(char *)bytes, size});
	const char *package = module_package(policy, below(SLOTS));

	note_outcome(0, fault);
	for (uint32_t slot = 0; fault != POLICY_OK && slot < SLOTS; slot++)
		REQUIRE(module_package(policy, slot) == before[slot]);
	if (package && chance(10))
		REQUIRE(module_remove(policy, package, strlen(package)) == POLICY_OK);
	for (uint32_t i = 0; i < (fault == POLICY_OK ? QUERIES : 1); i++)
		check_bounds(policy, any_query(policy));
}

size_t LLVMFuzzerCustomMutator(uint8_t *bytes, size_t size, size_t room, unsigned int seed)
{
	struct keel_module_header *header = (struct keel_module_header *)bytes;

	srand48(seed);
	/* Most of a corpus is refused, and more damage seldom mends a module. */
	if (chance(50)) {
		struct file sound = others[below(SLOTS)];

		size = sound.size < room ? sound.size : room;
		memcpy(bytes, sound.bytes, size);
	}

	size_t former_size = size;

	if (chance(70))
		damage((char *)bytes, chance(70) ? size / (1 + below(8)) : size);
	else
		size = LLVMFuzzerMutate(bytes, size, room);
	if (size >= sizeof(*header) && size != former_size && chance(90)) {
		header->names_size += (uint32_t)(size - former_size);
		header->size = (uint32_t)size;
	}
	return size;
}
