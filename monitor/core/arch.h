/* SPDX-License-Identifier: BSD-3-Clause */
/* All that the core asks of an architecture and mode. */
#ifndef CORE_ARCH_H
#define CORE_ARCH_H

#include "base.h"

struct cpu;

/* The monitor's own view of an address in RAM. */
void *arch_memory(phys_t address);
/* Returns once table walkers see the zeroes. */
void arch_zero_frame(phys_t frame);

/* These order earlier table writes first, and return once every CPU has finished. */
void arch_flush_tlb(void);
void arch_flush_asid(uint32_t asid);
/* On this CPU alone. Only an architecture whose spaces share ASIDs needs it. */
void arch_flush_asid_here(uint32_t asid);

/* From here on this CPU no longer walks its previous user root. */
void arch_load_root(struct cpu *cpu, phys_t root, uint32_t asid);

/* Fixes the MMU's controls as they are now, and fills in what they tell of the kernel. */
void arch_seal_registers(struct cpu *cpu);
struct reply arch_write_register(struct cpu *cpu, uint64_t which, uint64_t value);

/* Stops the machine if the kernel's text holds an instruction that this mode cannot allow. */
void arch_admit_text(void);

#define FIRMWARE_ARGUMENTS 8
/* Results replace the first four arguments. */
void arch_call_firmware(uintptr_t arguments[FIRMWARE_ARGUMENTS]);
/* Where firmware starts a CPU. It takes no argument: PSCI 0.1 passes none. */
phys_t arch_cpu_entry_point(void);

/* The system counter, which nothing below the monitor can set and user space can read. */
uint64_t arch_now(void);

/* Where in the kernel the current call came from. */
uintptr_t arch_caller(const struct cpu *cpu);

/* For a boot that cannot go on, or a broken monitor; never for a request after the lock. */
_Noreturn void arch_stop(const char *why, uint64_t detail);

static inline void require(bool condition, const char *otherwise, uint64_t detail)
{
	if (!condition)
		arch_stop(otherwise, detail);
}

#endif
