// SPDX-License-Identifier: BSD-3-Clause
#include "kernel.h"

#include <string.h>

#include "firmware.h"
#include "oracle.h"
#include "tlb.h"

#define IMAGE_TABLE_COUNT 3

static unsigned int early_tables;
static unsigned int pool_tables;

/* Every word of this is a valid descriptor, so a frame that is used uncleared shows. */
static void fill_with_junk(phys_t first, uint64_t size)
{
	memset(host_memory(first), 0xa7, size);
}

struct memory_map describe_machine(void)
{
	/* The banks are out of order, as a device tree's may be. */
	struct memory_map map = {
		.ram = {3,
			{{HIGH_BLOCK, HIGH_BLOCK + 2 * BLOCK},
			 {RAM_START, HOLE},
			 {ODD_BANK, RAM_END}}},
		.unmanaged = {1, {{UNMANAGED, POOL}}},
		.own = {1, {{OWN, SECURE}}},
	};

	host_power_on(&map.ram);
	host.kernel_root = KERNEL_ROOT;
	host.normal_indices = NORMAL_INDICES;
	monitor.denied = (struct ranges){3,
					 {{SECURE, POOL},
					  {DENIED_DEVICE, DENIED_DEVICE + PAGES(1)},
					  {DENIED_IN_HOLE, DENIED_IN_HOLE + PAGES(1)}}};
	monitor.kernel = (struct kernel){
		.text = {TEXT, RODATA},
		.rodata = {RODATA, RODATA_END},
		.published = {PUBLISHED, PUBLISHED_END},
		.shared = {SHARED, SHARED + KEEL_SHARED_SIZE},
		.empty_root = EMPTY_ROOT,
	};
	early_tables = 0;
	pool_tables = 0;
	on_cpu(0);
	return map;
}

void start_monitor(const struct memory_map *map)
{
	fill_with_junk(OWN, SECURE - OWN);
	fill_with_junk(SHARED, KEEL_SHARED_SIZE);
	fill_with_junk(POOL, BLOCK);
	monitor_init(map, OWN, KEEL_MODE_EL2);
}

static phys_t early_table(void)
{
	unsigned int index = early_tables++;

	EXPECT(index < IMAGE_TABLE_COUNT + EARLY_POOL_FRAMES);
	return index < IMAGE_TABLE_COUNT ? IMAGE_TABLES + PAGES(index)
					 : EARLY_POOL + PAGES(index - IMAGE_TABLE_COUNT);
}

static phys_t find_slot(uint64_t address, unsigned int level, bool making)
{
	phys_t table = KERNEL_ROOT;

	for (unsigned int above = MMU_ROOT_LEVEL;; above++) {
		phys_t slot = SLOT(table, address / mmu_span(above) % MMU_SLOTS);

		if (above == level)
			return slot;
		if (making && !peek(slot))
			poke(slot, early_table() | MMU_TABLE | BIT(60));
		EXPECT(mmu_is_table(peek(slot), above));
		table = peek(slot) & MMU_OUTPUT;
	}
}

phys_t kernel_slot(uint64_t address, unsigned int level)
{
	return find_slot(address, level, false);
}

void kernel_map(uint64_t address, unsigned int level, uint64_t descriptor)
{
	poke(find_slot(address, level, true), descriptor);
}

static void map_linear(phys_t start, phys_t end, unsigned int level)
{
	for (phys_t frame = start; frame < end; frame += mmu_span(level))
		kernel_map(LINEAR(frame), level, leaf(frame, level, KERNEL_RW));
}

/* Everything is left writable: making the image and the pool read-only is the lock's job. */
void kernel_build_tables(void)
{
	for (phys_t frame = TEXT; frame < IMAGE_END; frame += PAGES(1))
		kernel_map(IN_IMAGE(frame), 3,
			   page(frame, frame < RODATA ? KERNEL_CODE & ~MMU_RO : KERNEL_RW));
	map_linear(RAM_START, UNMAPPED_DATA, 3);
	map_linear(POOL, HOLE, 2);
	map_linear(HIGH_BLOCK, HIGH_BLOCK + 2 * BLOCK, 2);
	map_linear(ODD_BANK, RAM_END, 3);
	kernel_map(VMALLOC, 3, page(VMALLOC_FRAME, KERNEL_RW));
	kernel_map(VMALLOC + PAGES(1), 3, page(UART, KERNEL_RW | DEVICE));
	kernel_map(VMALLOC + PAGES(2), 3, page(UNMANAGED, KERNEL_RW | UNCACHED));
	tlb_fill();
}

void kernel_seal(void)
{
	OK(call(KEEL_CALL_SEAL_REGISTERS, TEXT_ADDRESS, LINEAR_OFFSET, 0));
	OK(grow(EARLY_POOL, EARLY_POOL_FRAMES));
	OK(grow(POOL, MMU_SLOTS));
	for (size_t i = 1; i < HOST_CPUS; i++)
		firmware_cpu_started(&host.cpus[i].core);
}

void kernel_lock(void)
{
	OK(call(KEEL_CALL_LOCK, 0, 0, 0));
	host.interleave = oracle_check;
}

void boot_to_seal(void)
{
	struct memory_map map = describe_machine();

	start_monitor(&map);
	kernel_build_tables();
	kernel_seal();
}

void boot(void)
{
	boot_to_seal();
	kernel_lock();
}

phys_t new_table(uint64_t kind)
{
	phys_t frame = POOL + PAGES(pool_tables++);

	OK(retype(frame, kind));
	return frame;
}

struct process new_process(void)
{
	struct process process = {0};

	for (unsigned int level = MMU_ROOT_LEVEL; level < 4; level++)
		process.table[level] = new_table(KEEL_TABLE_USER(level));
	for (unsigned int level = MMU_ROOT_LEVEL; level < 3; level++)
		OK(set_entry(process.table[level], link_to(process.table[level + 1])));
	process.space = OK(create_space(process.table[MMU_ROOT_LEVEL]));
	OK(switch_space(process.space));
	return process;
}
