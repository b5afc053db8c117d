// SPDX-License-Identifier: BSD-3-Clause
/* The steps of a boot that touch only the CPU. */
#include "arm.h"

void deny_what_is_out_of_reach(const struct ranges *ram)
{
	(void)ram;
}

void clean_to_memory(struct range range)
{
	(void)range;
}

void discard_cached(struct range range)
{
	(void)range;
}

void prepare_caches_for_kernel(struct range arena, struct range data)
{
	(void)arena, (void)data;
}

void mode_check_cpu(void)
{
}

void mode_enable_mmu(void)
{
}

void mode_init(const struct memory_map *map)
{
	(void)map;
}

void mode_attach_cpu(struct cpu *cpu)
{
	(void)cpu;
}

void gate_install(void)
{
}

void registers_install(struct cpu *cpu)
{
	(void)cpu;
}

_Noreturn void mode_enter_kernel(uintptr_t entry, uintptr_t argument)
{
	arch_stop("only the first CPU boots here", entry ^ argument);
}
