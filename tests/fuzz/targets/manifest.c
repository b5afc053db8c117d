// SPDX-License-Identifier: BSD-3-Clause
/* The boot image's manifest, and the address at which the image is loaded. */
#include "../boot/board.h"
#include "fixture.h"

static struct file tree;

void fuzz_set_up(void)
{
	tree = read_fixture("rich.dtb");
	offer_seed(&sound_image, offsetof(struct loaded_image, manifest.code.key));
}

/*
 * Whoever can write a manifest can write the monitor beside it. So the monitor leaves it to
 * tools/keel/bootimage.py that the image's parts are whole pages, in order.
 */
static bool is_packed_in_order(const struct manifest *given)
{
	const struct keel_kernel_layout *kernel = &given->kernel;
	uint64_t offsets = given->kernel_offset | given->kernel_text_offset | given->tree_offset |
			   given->tree_size | kernel->shared | kernel->policy;

	return offsets % PAGE_SIZE == 0 && offsets < BIT(31) && given->kernel_offset > 0 &&
	       (uint64_t)kernel->shared + KEEL_SHARED_SIZE <= kernel->policy &&
	       given->kernel_offset + kernel->policy + KEEL_POLICY_SIZE <= given->tree_offset &&
	       given->tree_size > 0;
}

void fuzz_one(const uint8_t *bytes, size_t size)
{
	struct loaded_image image;

	read_input(&image, sizeof(image), bytes, size);
	image.address %= BIT(40);
	if (is_packed_in_order(&image.manifest))
		try_boot(&image, (const uint8_t *)tree.bytes, tree.size);
}
