/* SPDX-License-Identifier: BSD-3-Clause */
/* What arch/arm needs of ARMv7, and what ARMv7's own files share. */
#ifndef ARMV7_ISA_H
#define ARMV7_ISA_H

#include "base.h"
#include "layout.h"

#define QUOTED(...) #__VA_ARGS__
#define OPERANDS(...) QUOTED(__VA_ARGS__)
#define READ_WITH(type, text)                                  \
	({                                                     \
		type register_value;                           \
		__asm__ volatile(text : "=r"(register_value)); \
		register_value;                                \
	})
#define WRITE_WITH(type, text, value) __asm__ volatile(text ::"r"((type)(value)) : "memory")

/* clang-format off */
#define READ_REGISTER(name) READ_WITH(uint32_t, "mrc " OPERANDS(name(%0)))
#define WRITE_REGISTER(name, value) WRITE_WITH(uint32_t, "mcr " OPERANDS(name(%0)), value)
#define READ_PAIR(name) READ_WITH(uint64_t, "mrrc " OPERANDS(name(%Q0, %R0)))
#define WRITE_PAIR(name, value) WRITE_WITH(uint64_t, "mcrr " OPERANDS(name(%Q0, %R0)), value)
/* clang-format on */
#define READ_BANKED(name) READ_WITH(uint32_t, "mrs %0, " #name)
#define WRITE_BANKED(name, value) WRITE_WITH(uint32_t, "msr " #name ", %0", value)

#define SCTLR_HIGH_VECTORS BIT(13)
/* Hardware updates of the access flag, and exceptions that start big-endian or in Thumb. */
#define SCTLR_FORBIDDEN (BIT(17) | SCTLR_BIG_ENDIAN | BIT(30))
/* None of these bears on translation, caching or the monitor's own code. */
#define SCTLR_KERNELS_OWN (BIT(1) /* A */ | BIT(5) /* CP15BEN */ | BIT(10) /* SW */)

#define TCR_LONG BIT(31)
#define TCR_WALK UINT64_C(0x3500) /* through the caches, inner shareable */

#define KERNEL_HEADROOM 0x8000 /* how much the kernel uses below its Image: its first tables */

#define RELOCATION_RELATIVE 23

struct relocation {
	uint32_t offset;
	uint32_t kind;
};

static inline uintptr_t relocation_addend(const struct relocation *entry, const uintptr_t *place)
{
	(void)entry;
	return *place;
}

/* This CPU's affinity, as the device tree and PSCI name it. */
static inline uint64_t own_hardware_id(void)
{
	return READ_REGISTER(MPIDR) & 0xffffff;
}

struct cpu;

/* call.c. Each is entered from assembly, with the caller's registers. */
uintptr_t call_set_entry(struct cpu *cpu, uint32_t slot, uint64_t descriptor);
uintptr_t call_switch_space(struct cpu *cpu, uint32_t id);
void call_any(struct cpu *cpu, uintptr_t *r);

#endif
