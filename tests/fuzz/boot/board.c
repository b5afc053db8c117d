// SPDX-License-Identifier: BSD-3-Clause
#include "board.h"

#include <libfdt.h>
#include <stdlib.h>
#include <string.h>

#include "frame.h"
#include "host.h"
#include "map.h"

#define MIB(count) ((uint64_t)(count) << 20)
#define SPAN_MAX MIB(2304) /* more RAM than this is only slower */
#define OPTEE_SHARED UINT64_C(0x42000000)

enum ending {
	STOPPED = 1,
	ENTERED,
	TOO_SLOW,
};

const struct loaded_image sound_image = {
	.address = 0x401f0000,
	.manifest =
		{
			.magic = MANIFEST_MAGIC,
			.version = MANIFEST_VERSION,
			.mode = KEEL_MODE_EL2,
			.kernel_offset = 0x10000,
			.tree_offset = 0x50000,
			.tree_size = 0x2000,
			.kernel = {.abi_version = KEEL_ABI_VERSION,
				   .text_end = 0x2000,
				   .shared = 0x2000,
				   .policy = 0x2000 + KEEL_SHARED_SIZE,
				   .rodata_end = 0x40000},
			.policy.capacity = MIB(1),
			.denied_count = 2,
			.denied = {{0x9020000, 0x9020018}, {0x43f00000, 0x44000000}},
		},
};

/* What the linker script and the architecture would supply. The linker makes the first `manifest`.
 */
struct manifest given_manifest;
char (*loaded_at)[];
char monitor_data_start[1], monitor_end[1];
const struct relocation relocations_start[1];
const uint32_t mode_number = KEEL_MODE_EL2;
struct cpu_block cpu_blocks[CPUS_MAX];
bool firmware_by_hvc;

static jmp_buf ended;
static struct memory_map map;
static const void *tree_for_linux;

static struct range image_range(void)
{
	return (struct range){address_of(monitor_start), kernel_image() + manifest.tree_offset -
								 manifest.kernel_offset +
								 manifest.tree_size};
}

/* Only what the monitor has claimed is there, so touching anything else fails the test. */
void map_monitor(const struct memory_map *memory, struct range shared_with_optee)
{
	struct ranges claimed = {2, {image_range(), memory->own.at[1]}};
	struct monitor so_far = monitor;

	(void)shared_with_optee;
	map = *memory;
	if (monitor_arena_size(&map.ram) >
		    monitor_arena_size(&(struct ranges){1, {{0, SPAN_MAX}}}) ||
	    claimed.at[0].end - claimed.at[0].start > MIB(64))
		longjmp(ended, TOO_SLOW);
	host_power_on(&claimed);
	monitor = so_far;
}

_Noreturn void mode_boot_kernel(phys_t entry, phys_t tree)
{
	EXPECT_EQ(entry, kernel_image());
	tree_for_linux = host_memory(tree);
	longjmp(ended, ENTERED);
}

static void answer_as_optee(uintptr_t *arguments)
{
	arguments[0] = manifest.unused; /* so that an input can make it fail */
	arguments[1] = OPTEE_SHARED;
	arguments[2] = MIB(2);
}

static bool covers(struct range outer, struct range inner)
{
	return outer.start <= inner.start && inner.end <= outer.end;
}

static uint64_t next_number(const fdt32_t **cells, int count)
{
	uint64_t number = 0;

	while (count-- > 0)
		number = number << 32 | fdt32_ld((*cells)++);
	return number;
}

static struct ranges regions_of(const void *tree, int parent, int node)
{
	struct ranges regions = {0};
	int address_cells = fdt_address_cells(tree, parent);
	int size_cells = fdt_size_cells(tree, parent);
	int length = 0;
	const fdt32_t *cells = fdt_getprop(tree, node, "reg", &length);

	while (cells && address_cells > 0 && size_cells > 0 && regions.count < RANGES_MAX &&
	       (length -= 4 * (address_cells + size_cells)) >= 0) {
		phys_t start = next_number(&cells, address_cells);
		uint64_t size = next_number(&cells, size_cells);

		if (size)
			regions.at[regions.count++] = (struct range){start, start + size};
	}
	return regions;
}

static void judge_reservations(const void *tree, struct range own)
{
	int parent = fdt_subnode_offset(tree, 0, "reserved-memory");
	bool reserved = false;
	int node = 0;

	fdt_for_each_subnode(node, tree, parent) {
		struct ranges regions = regions_of(tree, parent, node);
		const struct range *found = ranges_find(&regions, own);

		if (found && strcmp(fdt_get_name(tree, node, NULL), "keel") != 0)
			test_fail("R1: the monitor lies in memory that is reserved for another");
		reserved |= found && covers(*found, own) && fdt_getprop(tree, node, "no-map", NULL);
	}
	for (int i = 0; i < fdt_num_mem_rsv(tree); i++) {
		uint64_t start = 0, size = 0;

		fdt_get_mem_rsv(tree, i, &start, &size);
		if (ranges_overlap((struct range){start, start + size}, own))
			test_fail("R1: the monitor lies in the boot loader's memory");
	}
	if (!reserved)
		test_fail("R1: Linux is not told to leave the monitor's memory alone");
}

static void expect_hidden(struct range range)
{
	if (range.start < range.end &&
	    (KEEL_RULE(frame_protection(frame_state(range.start))) != 1 ||
	     KEEL_RULE(frame_protection(frame_state(range.end - 1))) != 1))
		test_fail("R1: memory that must be hidden is not");
}

static void judge(void)
{
	EXPECT_EQ(fdt_check_header(tree_for_linux), 0);
	EXPECT(fdt_totalsize(tree_for_linux) <= manifest.tree_size);
	EXPECT(!ranges_overlap(map.own.at[1], image_range()));
	for (const struct range *own = map.own.at; own < map.own.at + map.own.count; own++) {
		EXPECT(ranges_find(&map.ram, *own) && !ranges_find(&monitor.denied, *own));
		expect_hidden(*own);
		judge_reservations(tree_for_linux, *own);
	}
	for (size_t i = 0; i < manifest.denied_count; i++)
		expect_hidden(manifest.denied[i]);
	EXPECT(monitor.cpu_count >= 1 && monitor.cpu_count <= CPUS_MAX);
}

void try_boot(const struct loaded_image *image, const uint8_t *tree, size_t size)
{
	/* The monitor must believe a tree's size, and it may pack the tree in place. */
	void *copy = malloc(size + sizeof(struct fdt_header));

	read_input(copy, size + sizeof(struct fdt_header), tree, size);
	if (fdt_totalsize(copy) > size)
		fdt_set_totalsize(copy, size);
	given_manifest = image->manifest;
	memcpy(&loaded_at, &image->address, sizeof(image->address));
	host.on_stop = &ended;
	host.firmware = answer_as_optee;
	switch (setjmp(ended)) {
	case 0:
		boot_first_cpu(copy);
	case STOPPED:
		note_stop();
		break;
	case ENTERED:
		note_outcome(0, 0);
		judge();
		break;
	default:
		break;
	}
	host_power_on(&(struct ranges){0});
	free(copy);
}
