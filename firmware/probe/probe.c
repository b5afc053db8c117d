// SPDX-License-Identifier: BSD-3-Clause
/* Boots in Linux's place and prints what decides whether Keel runs here, and in which mode. */
#include <libfdt.h>
#include <stdbool.h>

#include "cpu.h"
#include "uart.h"

#define COUNTER_READS 100000

static const struct uart console = {CONSOLE};

_Noreturn void probe(const void *tree, uintptr_t address);

static void say(const char *text)
{
	uart_put_text(&console, text);
}

static void topic(const char *name)
{
	say("\r\nprobe: ");
	say(name);
	say(": ");
}

static void say_hex(const char *label, uint64_t value)
{
	say(label);
	uart_put_hex(&console, value);
}

static void say_decimal(const char *label, uint32_t value)
{
	char digits[11];
	char *first = &digits[10];

	*first = 0;
	do
		*--first = (char)('0' + value % 10);
	while (value /= 10);
	say(label);
	say(first);
}

static const char *text_of(const void *tree, int node, const char *name)
{
	const char *text = fdt_stringlist_get(tree, node, name, 0, NULL);

	return text ? text : "none";
}

static uint64_t read_cells(const fdt32_t *cells, int count)
{
	uint64_t value = 0;

	for (int i = 0; i < count; i++)
		value = value << 32 | fdt32_ld(&cells[i]);
	return value;
}

static bool counter_runs(void)
{
	uint64_t start = cpu_counter();

	for (int i = 0; i < COUNTER_READS; i++) {
		if (cpu_counter() != start)
			return true;
	}
	return false;
}

/* Each of these returns what stands in Keel's way, if anything. */
static const char *show_timer(const void *tree)
{
	int node = tree ? fdt_node_offset_by_compatible(tree, -1, CPU_TIMER) : -1;
	const fdt32_t *rate = node >= 0 ? fdt_getprop(tree, node, "clock-frequency", NULL) : NULL;

	topic("timer");
	if (!cpu_has_timer()) {
		say("none");
		return "the CPU has no generic timer";
	}
	say_decimal("CNTFRQ ", cpu_counter_rate());
	if (rate)
		say_decimal(", the tree says ", fdt32_ld(rate));
	if (!counter_runs())
		return "the counter does not run";
	return rate || cpu_counter_rate() ? NULL : "the timer has no rate: set timer_hz";
}

static const char *show_memory(const void *tree)
{
	const char *obstacle = "the tree lists no memory";
	int address_cells = fdt_address_cells(tree, 0);
	int size_cells = fdt_size_cells(tree, 0);
	int stride = address_cells + size_cells;
	int node = 0;

	if (address_cells < 0 || size_cells < 0)
		return obstacle;
	fdt_for_each_subnode(node, tree, 0) {
		int length = 0;
		const fdt32_t *cells = fdt_getprop(tree, node, "reg", &length);

		if (!cells || strcmp(text_of(tree, node, "device_type"), "memory") != 0 ||
		    strcmp(text_of(tree, node, "status"), "disabled") == 0)
			continue;
		for (int left = length / 4; left >= stride; left -= stride, cells += stride) {
			uint64_t size = read_cells(cells + address_cells, size_cells);

			topic("memory");
			say_hex("base ", read_cells(cells, address_cells));
			say_hex(", size ", size);
			if (size)
				obstacle = NULL;
		}
	}
	return obstacle;
}

static const char *show_psci(const void *tree)
{
	const char *obstacle = NULL;
	int psci = fdt_path_offset(tree, "/psci");
	int cpus = fdt_path_offset(tree, "/cpus");
	uint32_t count = 0;
	int node = 0;

	topic("PSCI");
	say(text_of(tree, psci, "compatible"));
	say(", by ");
	say(text_of(tree, psci, "method"));
	fdt_for_each_subnode(node, tree, cpus) {
		if (strcmp(text_of(tree, node, "device_type"), "cpu") != 0)
			continue;
		count++;
		if (psci < 0 || strcmp(text_of(tree, node, "enable-method"), "psci") != 0)
			obstacle = "a CPU does not start by PSCI";
	}
	say_decimal(", CPUs in the tree ", count);
	return count > 1 ? obstacle : NULL;
}

static const char *either(const char *first, const char *second)
{
	return first ? first : second;
}

_Noreturn void probe(const void *tree, uintptr_t address)
{
	const char *obstacle = cpu_obstacle();

	/* What cannot fault comes first. */
	topic("entry");
	say_decimal("EL", cpu_level());
	say_hex(", image at ", address);
	say_hex(", tree at ", (uintptr_t)tree);
	topic("CPU");
	say_hex("MPIDR ", cpu_affinity());
	say_hex(", MIDR ", cpu_model());

	if (tree && fdt_check_header(tree) != 0)
		tree = NULL;
	obstacle = either(obstacle, show_timer(tree));
	obstacle = either(obstacle, tree ? show_memory(tree) : "the loader gave no device tree");
	obstacle = either(obstacle, tree ? show_psci(tree) : NULL);

	topic("mode");
	if (obstacle) {
		say("none, because ");
		say(obstacle);
	} else {
		say(cpu_level() == 2 && cpu_has_wide_stage_2() ? "el2" : "el1");
	}
	say("\r\n");
	for (;;)
		__asm__ volatile("wfi");
}
