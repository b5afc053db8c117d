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

#define MONITOR_ASID UINT64_C(0xffff)
#define MPIDR_AFFINITY UINT64_C(0xff00ffffff)

#define SCTLR_STACK_CHECK BIT(3)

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

void check_asid_size(void);

#endif
