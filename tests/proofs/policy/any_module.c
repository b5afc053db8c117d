// SPDX-License-Identifier: BSD-3-Clause
/* Checking and linking an app's module is memory safe, and ends, whatever a small image holds. */
#include "bytes.h"
#include "service.h"

#include "image.c"
#include "module_link.c"

uint32_t any_hash(uint32_t space, const char *name, uint32_t length)
{
	PROVE(!length || __CPROVER_r_ok(name, length), "what is hashed can be read");
	return ANY(uint32_t);
}

uint32_t any_symbol(const struct policy *policy, uint32_t space, const char *name, size_t length)
{
	return any_hash(space, name, (uint32_t)length);
}

uint32_t policy_system_type(const struct policy *policy, uint32_t type)
{
	return ANY_BOOL() ? type : 0;
}

void prove_module(void)
{
	static struct module slot;
	struct image_header header = ANY(struct image_header);
	struct policy policy = {.header = &header,
				.domain_bound = ANY(uint16_t),
				.file_bound = ANY(uint16_t),
				.tmpfs_bound = ANY(uint16_t)};
	char image[KEEL_MODULE_SIZE_MAX];

	HAVOC(image);
	HAVOC(&slot);
	ASSUME(load(&policy, &slot, image, any_in(0, sizeof(image) + 1)) == POLICY_OK);
	ASSUME(slot.image.header.type_count);
	PROVE(slot.roots[0] &&
		      (slot.roots[0] == policy.domain_bound || slot.roots[0] == policy.file_bound ||
		       slot.roots[0] == policy.tmpfs_bound),
	      "R9: a module's type has one of the three bounds");
	REACHABLE(slot.image.header.rule_count, "a module with a type and a rule is accepted");
}
