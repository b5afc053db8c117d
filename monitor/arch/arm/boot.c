// SPDX-License-Identifier: BSD-3-Clause
/* From the boot loader to the kernel's first instruction, and each later CPU's way in. */
#include <libfdt.h>

#include "arm.h"
#include "firmware.h"
#include "machine.h"
#include "map.h"
#include "optee.h"

static struct machine machine;

extern const struct relocation relocations_start[], relocations_end[];

/* BearSSL has tables of pointers. */
static void relocate(void)
{
	uintptr_t base = (uintptr_t)monitor_start;

	for (const struct relocation *next = relocations_start; next < relocations_end; next++) {
		uintptr_t *place = arch_memory(base + next->offset);

		if (next->kind != RELOCATION_RELATIVE)
			arch_stop("the monitor has a relocation of an unknown kind", next->kind);
		*place = base + relocation_addend(next, place);
	}
}

static void check_manifest(void)
{
	if (manifest.magic != MANIFEST_MAGIC || manifest.version != MANIFEST_VERSION)
		arch_stop("the manifest is of another version", manifest.version);
	if (manifest.kernel.abi_version != KEEL_ABI_VERSION)
		arch_stop("the kernel is built for another ABI", manifest.kernel.abi_version);
	if (manifest.mode != mode_number || (manifest.disabled_checks && !KEEL_TESTING))
		arch_stop("the manifest is for another build of the monitor", manifest.mode);
	if (address_of(monitor_start) % PAGE_SIZE)
		arch_stop("the boot image is not loaded at the start of a page",
			  address_of(monitor_start));
	require(manifest.denied_count <= MANIFEST_DENIED_MAX, "the manifest denies too many ranges",
		manifest.denied_count);
	for (const struct range *next = manifest.denied;
	     next < manifest.denied + manifest.denied_count; next++)
		ranges_add(&monitor.denied, outwards(next->start, next->end - next->start));
}

static const struct range *obstacle_to(struct range wanted)
{
	const struct range *obstacle = ranges_find(&machine.occupied, wanted);

	return obstacle ? obstacle : ranges_find(&monitor.denied, wanted);
}

static phys_t tree_place(void)
{
	return kernel_image() + (manifest.tree_offset - manifest.kernel_offset);
}

static void claim_image(void)
{
	struct range image = {address_of(monitor_start), tree_place() + manifest.tree_size};
	const struct range *bank = ranges_find(&machine.map.ram, image);
	const struct range *obstacle = obstacle_to(image);

	if (!bank || bank->start > image.start || bank->end < image.end)
		arch_stop("the boot image does not fit in its bank of RAM", image.end);
	if (obstacle)
		arch_stop("the boot image overlaps the device tree, the initrd or reserved memory",
			  obstacle->start);
	ranges_add(&machine.occupied, image);
	ranges_add(&machine.map.own, (struct range){image.start, kernel_image() - KERNEL_HEADROOM});
}

/* The highest place that is free in the last bank that has one. */
static phys_t claim_arena(uint64_t size)
{
	for (size_t i = machine.map.ram.count; i-- > 0;) {
		struct range bank = machine.map.ram.at[i];

		while (bank.end > bank.start && bank.end - bank.start >= size) {
			struct range arena = {bank.end - size, bank.end};
			const struct range *obstacle = obstacle_to(arena);

			if (!obstacle) {
				ranges_add(&machine.map.own, arena);
				return arena.start;
			}
			bank.end = obstacle->start;
		}
	}
	arch_stop("there is no free RAM for the frame table and the policy", size);
}

/* For a loader that does not read text_offset, as none does from a zImage. */
static void place_kernel(void)
{
	phys_t loaded = address_of(monitor_start) + manifest.kernel_offset;

	if (loaded == kernel_image())
		return;
	memmove(arch_memory(kernel_image()), arch_memory(loaded),
		(size_t)(tree_place() - kernel_image()));
	clean_to_memory((struct range){kernel_image(), tree_place()});
}

static struct range find_optee_memory(void)
{
	struct range shared = machine.has_optee ? optee_find_shared() : (struct range){0};

	if (ranges_find(&machine.map.ram, shared) && !ranges_find(&machine.map.unmanaged, shared))
		arch_stop("the device tree does not reserve OP-TEE's shared memory", shared.start);
	return shared;
}

static void describe_kernel(void)
{
	const struct keel_kernel_layout *layout = &manifest.kernel;
	phys_t image = kernel_image();

	monitor.kernel = (struct kernel){
		.text = {image + layout->text_start, image + layout->text_end},
		.rodata = {image + layout->text_end, image + layout->rodata_end},
		.published = {image + layout->published_start, image + layout->published_end},
		.shared = {image + layout->shared, image + layout->shared + KEEL_SHARED_SIZE},
		.service_pages = {image + layout->policy,
				  image + layout->policy + KEEL_POLICY_SIZE},
		.empty_root = image + layout->empty_root,
	};
}

static void describe_cpus(void)
{
	monitor.cpu_count = (uint32_t)cpu_ids.count;
	for (uint32_t i = 0; i < monitor.cpu_count; i++) {
		monitor.cpus[i] = &cpu_blocks[i].state.core;
		monitor.cpus[i]->index = i;
		monitor.cpus[i]->hardware_id = cpu_ids.at[i];
	}
}

_Noreturn void boot_first_cpu(const void *tree)
{
	struct range data = {address_of(monitor_data_start), address_of(monitor_end)};
	phys_t tree_copy = tree_place();

	relocate();
	check_manifest();
	machine_read(&machine, tree);
	deny_what_is_out_of_reach(&machine.map.ram);

	struct range given = {address_of(tree), address_of(tree) + fdt_totalsize(tree)};

	require(!ranges_find(&monitor.denied, given), "the device tree lies in denied memory",
		given.start);
	mode_check_cpu();
	claim_image();

	size_t core_size = monitor_arena_size(&machine.map.ram);
	phys_t arena = claim_arena(core_size + selinux_memory_size(&manifest.policy));
	struct range shared = find_optee_memory();

	map_monitor(&machine.map, shared);
	discard_cached(data);
	mode_enable_mmu();

	place_kernel();
	describe_kernel();
	describe_cpus();
	monitor.disabled_checks = manifest.disabled_checks;
	monitor_init(&machine.map, arena, mode_number);
	optee_init(shared);
	selinux_init(&manifest.policy, arena + core_size);
	levels_init(&manifest.levels);
	if (manifest.levels.kind == KEEL_AUTHORITY_KEY)
		selinux_use_counter((const void *)manifest.levels.key, levels_boot_nonce());
	code_init(&manifest.code, manifest.kernel_sha256);
	mode_init(&machine.map);
	gate_install();
	machine_write(&machine, tree, arch_memory(tree_copy), (size_t)manifest.tree_size);
	clean_to_memory(
		(struct range){tree_copy, tree_copy + fdt_totalsize(arch_memory(tree_copy))});

	mode_attach_cpu(monitor.cpus[0]);
	firmware_cpu_started(monitor.cpus[0]);
	prepare_caches_for_kernel((struct range){arena, arena + core_size}, data);
	mode_boot_kernel(kernel_image(), tree_copy);
}

_Noreturn void boot_other_cpu(uint32_t index)
{
	struct cpu *cpu = monitor.cpus[index];

	mode_check_cpu();
	firmware_cpu_started(cpu);
	registers_install(cpu);
	mode_enter_kernel(cpu->entry_point, cpu->entry_argument);
}
