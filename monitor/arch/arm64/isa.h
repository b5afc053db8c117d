/* SPDX-License-Identifier: BSD-3-Clause */
/* What arch/arm needs of arm64, and what arm64's own files share. */
#ifndef ARM64_ISA_H
#define ARM64_ISA_H

#include "base.h"
#include "layout.h"

#define READ_REGISTER(name)                                                \
	({                                                                 \
		uint64_t register_value;                                   \
		__asm__ volatile("mrs %0, " #name : "=r"(register_value)); \
		register_value;                                            \
	})
#define WRITE_REGISTER(name, value) \
	__asm__ volatile("msr " #name ", %x0" ::"rZ"((uint64_t)(value)) : "memory")

#define MPIDR_AFFINITY UINT64_C(0xff00ffffff)

#define SCTLR_STACK_CHECK BIT(3)
#define SCTLR_FORBIDDEN SCTLR_BIG_ENDIAN

/* Linux sets these CPU by CPU. None bears on translation, caching or the monitor's own code. */
#define SCTLR_KERNELS_OWN                                                                   \
	(BIT(5) /* CP15BEN */ | BIT(8) /* SED */ | BIT(15) /* UCT */ | BIT(23) /* SPAN */ | \
	 BIT(26) /* UCI */ | BIT(35) | BIT(36) /* BT */ | BIT(44) /* DSSBS */ |             \
	 BIT(63) /* TIDCP */)

/* 48 bits of address in 4 KiB pages, walked through the caches, inner shareable. */
#define TCR_WALK (UINT64_C(0x3500))
#define TCR_HALF (TCR_WALK | 16)
#define TCR_UPPER_4K BIT(31)
#define TCR_ASID_16 BIT(36)
#define TCR_SIZE_SHIFT 32

/* This CPU's affinity, as the device tree and PSCI name it. */
static inline uint64_t own_hardware_id(void)
{
	return READ_REGISTER(mpidr_el1) & MPIDR_AFFINITY;
}

/* In TCR's encoding, and at most 48 bits. */
static inline uint64_t physical_size_code(void)
{
	uint64_t code = READ_REGISTER(id_aa64mmfr0_el1) & 0xf;

	return code < 5 ? code : 5;
}

#define KERNEL_HEADROOM 0 /* how much the kernel uses below its Image */

#define RELOCATION_RELATIVE 1027

struct relocation {
	uint64_t offset;
	uint64_t kind;
	uint64_t addend;
};

static inline uintptr_t relocation_addend(const struct relocation *entry, const uintptr_t *place)
{
	(void)place;
	return entry->addend;
}

struct cpu;

void check_asid_size(void);
void mode_note_tpidr(struct cpu *cpu, uint64_t value);

#endif
