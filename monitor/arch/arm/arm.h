/* SPDX-License-Identifier: BSD-3-Clause */
/* What arm64 and ARMv7 share. The monitor runs at its physical address in both modes. */
#ifndef ARM_ARM_H
#define ARM_ARM_H

#include "descriptor.h"
#include "isa.h"
#include "manifest.h"
#include "monitor.h"

#define INSTRUCTIONS(text) __asm__ volatile(text ::: "memory")

#define FIELD(value, shift, width) (((value) >> (shift)) & (BIT(width) - 1))

#define ASID_SHIFT 48
#define MONITOR_ASID ASID_MASK

#define SCTLR_MMU BIT(0)
#define SCTLR_DATA_CACHE BIT(2)
#define SCTLR_CODE_CACHE BIT(12)
#define SCTLR_WRITE_NO_EXEC BIT(19)
#define SCTLR_BIG_ENDIAN BIT(25)
#define SCTLR_RUNNING (SCTLR_MMU | SCTLR_DATA_CACHE | SCTLR_CODE_CACHE)

#define MAIR_CACHED UINT64_C(0xff)

struct mmu_controls {
	uint64_t mair;
	uint64_t tcr;
	uint64_t ttbr0;
	uint64_t ttbr1;
	uint64_t sctlr;
};

/* What the monitor's own MMU starts with. A starting CPU reads it with its caches off. */
extern struct mmu_controls own_controls;

/* Each CPU's affinity, by index. Written before the MMU is on, for a starting CPU to read. */
extern struct cpu_ids {
	uint64_t count;
	uint64_t at[CPUS_MAX];
} cpu_ids;

struct cpu_state {
	struct cpu core;
	uint64_t sctlr; /* a few of its bits are the kernel's to set, CPU by CPU */
};

struct cpu_block {
	uint8_t stack[CPU_STACK_SIZE];
	union {
		struct cpu_state state;
		uint8_t room[CPU_STATE_SIZE];
	};
};

extern struct cpu_block cpu_blocks[CPUS_MAX];

static inline struct cpu_state *state_of(struct cpu *cpu)
{
	return (struct cpu_state *)cpu;
}

static inline phys_t address_of(const void *pointer)
{
	return (uintptr_t)pointer;
}

static inline uint64_t ttbr0_for(phys_t root, uint64_t asid)
{
	return root | (asid & ASID_MASK) << ASID_SHIFT;
}

/* Where the kernel runs: where it was loaded, or else the next place that suits it. */
static inline phys_t kernel_image(void)
{
	phys_t loaded = address_of(monitor_start) + manifest.kernel_offset;

	return loaded + (manifest.kernel_text_offset - loaded) % BLOCK_SIZE;
}

/* In the kernel's half; known from the seal on. */
static inline uint64_t kernel_vectors(void)
{
	return kernel_image() + manifest.kernel.vectors + monitor.kernel.image_offset;
}

/* boot.c, entered from head.S */
_Noreturn void boot_first_cpu(const void *tree);
_Noreturn void boot_other_cpu(uint32_t index);

/* head.S */
void cpu_entry_point(void);

extern bool firmware_by_hvc;

/* cpu.c */
void clean_to_memory(struct range range);
void discard_cached(struct range range);
void discard_instructions(void);
void deny_what_is_out_of_reach(const struct ranges *ram);
void prepare_caches_for_kernel(struct range arena, struct range data);

/* controls.c */
struct mmu_controls controls_take(void); /* checks them, and sets monitor.kernel.root */
void controls_load(struct cpu *cpu, const struct mmu_controls *sealed);
void load_sctlr(uint64_t value);
void load_tpidr(struct cpu *cpu, uint64_t value);

/* gate_word.c */
uint32_t gate_word(size_t index);

/* registers.c */
void registers_install(struct cpu *cpu);
void adopt_controls(const struct mmu_controls *kernel); /* for el1 mode */

/* hyp.S */
void hyp_prepare(void);

/* gate_page.c */
void gate_install(void);
uint64_t gate_address(void); /* in the kernel's half; known from the seal on */

/* Each mode supplies these: mode_el1.c and entry_el1.S, or mode_el2.c and entry_el2.S. */
extern const uint32_t mode_number;
extern const uint32_t mode_forbidden; /* a bit for each enum instruction_class */
extern const uint64_t mode_page_bits; /* in each leaf of the monitor's own tables */
extern const uint64_t mode_no_exec;   /* the same, unless it maps the monitor's code */
extern const uint32_t gate_template[1024];
void mode_check_cpu(void);
void mode_set_controls(uint64_t mair, phys_t root);
void mode_enable_mmu(void);
void mode_init(const struct memory_map *map);
void mode_sealed(const struct mmu_controls *kernel);
uint64_t mode_vectors(uint64_t kernel_vectors); /* what VBAR_EL1 holds from the seal on */
void mode_attach_cpu(struct cpu *cpu);
_Noreturn void mode_boot_kernel(phys_t entry, phys_t tree);
_Noreturn void mode_enter_kernel(uintptr_t entry, uintptr_t argument);

#endif
