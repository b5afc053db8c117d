// SPDX-License-Identifier: BSD-3-Clause
/* A policy image. Whatever the engine accepts, it must be able to use within its bounds. */
#include <string.h>

#include "engine_use.h"
#include "image.h"

static struct file module;

void fuzz_set_up(void)
{
	const char *const seeds[] = {"rights", "generated", "generated-plain"};

	for (size_t i = 0; i < COUNT_OF(seeds); i++) {
		struct file image = read_fixture(seeds[i]);

		offer_seed(image.bytes, image.size);
	}
	module = read_fixture("module");
}

void fuzz_one(const uint8_t *bytes, size_t size)
{
	struct policy policy;
	enum policy_fault fault = policy_open(&policy, bytes, size, modules, SLOTS);

	note_outcome(0, fault);
	if (fault != POLICY_OK)
		return;
	srand48((long)hash_of(bytes, size));
	add_module(&policy, module);
	module_relink(&policy, 0);
	for (uint32_t i = 0; i < QUERIES; i++) {
		struct query query = any_query(&policy);
		struct answers answers = ask(&policy, &query);

		survives_text(&policy, chance(50) ? &query.source : &answers.label);
		policy_initial_context(&policy, awkward_number(1));
	}
}

/* The sizes are kept, or nearly every image would be refused for its header. */
size_t LLVMFuzzerCustomMutator(uint8_t *bytes, size_t size, size_t room, unsigned int seed)
{
	struct image_header *header = (struct image_header *)bytes;

	srand48(seed);
	if (size < sizeof(*header) || chance(5))
		return LLVMFuzzerMutate(bytes, size, room);

	size_t section = below(SECTION_NOTES);
	size_t offset = header->sections[section].offset;
	size_t length = header->sections[section].size;

	if (!length || offset + length > size || chance(10)) {
		damage((char *)bytes, sizeof(*header));
	} else if (chance(10)) {
		/* At the image's end, the sanitizer sees a read past the section. */
		header->sections[section].offset = align_down(size - length, IMAGE_ALIGNMENT);
		memmove(bytes + align_down(size - length, IMAGE_ALIGNMENT), bytes + offset, length);
	} else if (chance(30)) {
		LLVMFuzzerMutate(bytes + offset, length, length);
	} else {
		for (uint32_t i = chance(80) ? 1 : below(length / 8) + 1; i > 0; i--)
			damage((char *)bytes + offset, length);
	}
	return size;
}
