/* SPDX-License-Identifier: BSD-3-Clause */
/* What monitor/arch/arm needs of an architecture, so that its boot.c builds for the host. */
#ifndef FUZZ_ISA_H
#define FUZZ_ISA_H

#include "../../../monitor/arch/arm64/layout.h"
#include "base.h"

#define KERNEL_HEADROOM 0
#define RELOCATION_RELATIVE 0

/* The image may be loaded anywhere, and has no relocations. */
#define monitor_start (*loaded_at)
#define relocations_end relocations_start

struct relocation {
	uint64_t offset;
	uint64_t kind;
};

static inline uintptr_t relocation_addend(const struct relocation *entry, const uintptr_t *place)
{
	return entry->offset + *place;
}

static inline uint64_t own_hardware_id(void)
{
	return 0;
}

#endif
