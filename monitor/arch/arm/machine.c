// SPDX-License-Identifier: BSD-3-Clause
/* The device tree. It comes from the boot loader, which is trusted, but it may be mistaken. */
#include "machine.h"

#include "arm.h"
#include "fdt_header.h"

#define ADDRESS_LIMIT BIT(40) /* what stage 2 covers */
#define ITS "arm,gic-v3-its"

struct cpu_ids cpu_ids;

void ranges_add(struct ranges *ranges, struct range range)
{
	if (range.start >= range.end)
		return;
	if (ranges->count == RANGES_MAX)
		arch_stop("the machine has too many memory ranges", range.start);
	ranges->at[ranges->count++] = range;
}

static int checked(int result)
{
	if (result < 0)
		arch_stop("libfdt cannot use the device tree", (uint64_t)-result);
	return result;
}

static bool says(const void *tree, int node, const char *name, const char *value)
{
	const char *text = fdt_stringlist_get(tree, node, name, 0, NULL);

	return text && strcmp(text, value) == 0;
}

static bool is_enabled(const void *tree, int node)
{
	return !fdt_getprop(tree, node, "status", NULL) || says(tree, node, "status", "okay") ||
	       says(tree, node, "status", "ok");
}

static uint64_t read_cells(const fdt32_t *cells, int count)
{
	uint64_t value = 0;

	for (int i = 0; i < count; i++)
		value = value << 32 | fdt32_ld(&cells[i]);
	return value;
}

struct range outwards(uint64_t start, uint64_t size)
{
	require(size <= ~start && start + size <= -PAGE_SIZE, "a memory range wraps around", start);
	return (struct range){align_down(start, PAGE_SIZE), align_up(start + size, PAGE_SIZE)};
}

/* Adds a node's "reg" ranges, as whole pages: rounded inwards for RAM, and otherwise outwards. */
static void add_regions(const void *tree, int parent, int node, struct ranges *ranges, bool is_ram)
{
	int address_cells = checked(fdt_address_cells(tree, parent));
	int size_cells = checked(fdt_size_cells(tree, parent));
	int stride = address_cells + size_cells;
	int length = 0;
	const fdt32_t *cells = fdt_getprop(tree, node, "reg", &length);

	for (int left = length / 4; cells && left >= stride; left -= stride, cells += stride) {
		uint64_t start = read_cells(cells, address_cells);
		uint64_t size = read_cells(cells + address_cells, size_cells);
		struct range inwards = {align_up(start, PAGE_SIZE),
					align_down(start + size, PAGE_SIZE)};

		if (start > ADDRESS_LIMIT || size > ADDRESS_LIMIT - start)
			arch_stop("memory lies above the 1 TiB that Keel covers", start);
		if (size)
			ranges_add(ranges, is_ram ? inwards : outwards(start, size));
	}
}

static void read_reservations(struct machine *machine, const void *tree, int parent)
{
	int node = 0;

	machine->has_reservations = true;
	fdt_for_each_subnode(node, tree, parent) {
		add_regions(tree, parent, node, &machine->occupied, false);
		if (is_enabled(tree, node) && fdt_getprop(tree, node, "no-map", NULL))
			add_regions(tree, parent, node, &machine->map.unmanaged, false);
	}
}

static void read_initrd(struct machine *machine, const void *tree, int chosen)
{
	int start_length = 0;
	int end_length = 0;
	const fdt32_t *start = fdt_getprop(tree, chosen, "linux,initrd-start", &start_length);
	const fdt32_t *end = fdt_getprop(tree, chosen, "linux,initrd-end", &end_length);
	uint64_t first = start ? read_cells(start, start_length / 4) : UINT64_MAX;
	uint64_t last = end ? read_cells(end, end_length / 4) : 0;

	if (first < last)
		ranges_add(&machine->occupied, outwards(first, last - first));
}

static void read_cpus(const void *tree, int parent)
{
	int node = 0;

	fdt_for_each_subnode(node, tree, parent) {
		int length = 0;
		const fdt32_t *cells = fdt_getprop(tree, node, "reg", &length);

		if (!cells || !says(tree, node, "device_type", "cpu"))
			continue;

		uint64_t id = read_cells(cells, length / 4);

		if (id == cpu_ids.at[0])
			continue;
		/* A spin table would release the CPU straight into the kernel. */
		if (!says(tree, node, "enable-method", "psci"))
			arch_stop("R6 needs every CPU to start by PSCI, and this one does not", id);
		if (cpu_ids.count == CPUS_MAX)
			arch_stop("the machine has more CPUs than Keel covers", CPUS_MAX);
		cpu_ids.at[cpu_ids.count++] = id;
	}
}

static uint32_t read_function(const void *tree, int node, const char *name)
{
	int length = 0;
	const fdt32_t *cell = fdt_getprop(tree, node, name, &length);

	return cell && length == sizeof(*cell) ? fdt32_ld(cell) : 0;
}

static void read_psci(const void *tree, int node)
{
	firmware_by_hvc = says(tree, node, "method", "hvc");
	/* The newest version comes first. */
	if (says(tree, node, "compatible", "arm,psci"))
		monitor.psci_0_1 = (struct psci_0_1){
			.in_use = true,
			.cpu_suspend = read_function(tree, node, "cpu_suspend"),
			.cpu_off = read_function(tree, node, "cpu_off"),
			.cpu_on = read_function(tree, node, "cpu_on"),
		};
}

static bool is_named(const char *name, const char *wanted)
{
	return name && strcmp(name, wanted) == 0;
}

/* An ITS writes wherever the kernel puts its tables. */
static void deny_its(struct machine *machine, const void *tree, int gic)
{
	int node = 0;

	fdt_for_each_subnode(node, tree, gic) {
		if (fdt_node_check_compatible(tree, node, ITS) != 0)
			continue;
		add_regions(tree, gic, node, &monitor.denied, false);
		machine->has_its = true;
	}
}

static void deny_memory(struct machine *machine, const void *tree, int node)
{
	require(machine->disabled_count < COUNT_OF(machine->disabled_memory),
		"the machine has too many memory ranges", machine->disabled_count);
	machine->disabled_memory[machine->disabled_count++] = node;
	add_regions(tree, 0, node, &monitor.denied, false);
}

void machine_read(struct machine *machine, const void *tree)
{
	int node = 0;

	checked(fdt_check_header(tree));
	/* With the MMU off, libfdt would fault on either. */
	require(fdt_off_dt_struct(tree) % 4 == 0 && fdt_off_mem_rsvmap(tree) % 8 == 0,
		"the device tree is not aligned", address_of(tree));
	cpu_ids.at[cpu_ids.count++] = own_hardware_id();
	ranges_add(&machine->occupied, outwards(address_of(tree), fdt_totalsize(tree)));
	for (int i = 0; i < checked(fdt_num_mem_rsv(tree)); i++) {
		uint64_t start = 0;
		uint64_t size = 0;

		checked(fdt_get_mem_rsv(tree, i, &start, &size));
		ranges_add(&machine->occupied, outwards(start, size));
	}
	fdt_for_each_subnode(node, tree, 0) {
		const char *name = fdt_get_name(tree, node, NULL);

		if (is_named(name, "reserved-memory"))
			read_reservations(machine, tree, node);
		else if (is_named(name, "chosen"))
			read_initrd(machine, tree, node);
		else if (is_named(name, "cpus"))
			read_cpus(tree, node);
		else if (is_named(name, "psci"))
			read_psci(tree, node);
		else if (is_named(name, "firmware"))
			machine->has_optee = fdt_subnode_offset(tree, node, "optee") >= 0;
		else if (says(tree, node, "compatible", "arm,gic-v3"))
			deny_its(machine, tree, node);
		else if (!says(tree, node, "device_type", "memory"))
			continue;
		else if (is_enabled(tree, node))
			add_regions(tree, 0, node, &machine->map.ram, true);
		else
			deny_memory(machine, tree, node);
	}
	if (machine->map.ram.count == 0)
		arch_stop("the device tree lists no memory", address_of(tree));
}

static int add_reserved_memory(void *tree)
{
	/* Linux insists on the root's cell counts here. */
	uint32_t address_cells = (uint32_t)checked(fdt_address_cells(tree, 0));
	uint32_t size_cells = (uint32_t)checked(fdt_size_cells(tree, 0));
	int node = checked(fdt_add_subnode(tree, 0, "reserved-memory"));

	checked(fdt_setprop_u32(tree, node, "#address-cells", address_cells));
	checked(fdt_setprop_u32(tree, node, "#size-cells", size_cells));
	checked(fdt_setprop_empty(tree, node, "ranges"));
	return node;
}

static void reserve_within_ram(const struct machine *machine, void *tree, int parent, int node,
			       const struct ranges *ranges)
{
	for (size_t i = 0; i < ranges->count; i++) {
		struct range range = ranges->at[i];

		if (ranges_find(&machine->map.ram, range))
			checked(fdt_appendprop_addrrange(tree, parent, node, "reg", range.start,
							 range.end - range.start));
	}
}

/* Linux 4.9 takes a disabled memory node, such as the secure world's, for RAM. */
static void hide_disabled_memory(const struct machine *machine, void *tree)
{
	/* From the last, since a deletion moves the nodes that follow it. */
	for (size_t i = machine->disabled_count; i-- > 0;)
		checked(fdt_delprop(tree, machine->disabled_memory[i], "device_type"));
}

void machine_write(const struct machine *machine, const void *tree, void *copy, size_t size)
{
	if (fdt_totalsize(tree) > size) /* QEMU's own is 1 MiB, nearly all of it spare */
		checked(fdt_pack((void *)tree));
	checked(fdt_open_into(tree, copy, (int)size));
	hide_disabled_memory(machine, copy);

	int parent = machine->has_reservations
			     ? checked(fdt_subnode_offset(copy, 0, "reserved-memory"))
			     : add_reserved_memory(copy);
	int node = checked(fdt_add_subnode(copy, parent, "keel"));

	checked(fdt_setprop_empty(copy, node, "no-map"));
	reserve_within_ram(machine, copy, parent, node, &machine->map.own);
	reserve_within_ram(machine, copy, parent, node, &monitor.denied);
	for (node = -1;
	     machine->has_its && (node = fdt_node_offset_by_compatible(copy, node, ITS)) >= 0;)
		checked(fdt_setprop(copy, node, "status", "disabled", sizeof("disabled")));
	checked(fdt_pack(copy));
}
